#include "host/kinds/fit/io.hpp"

#include <fmt/format.h>

#include "host/io/json.hpp"
#include "host/io/terminal.hpp"
#include "host/kinds/birth_death/io.hpp"
#include "host/kinds/mcmc/io.hpp"

namespace tallywalk {

Study read_fit(StudyReader& reader) {
  reader.allow_keys({"model", "birth", "death", "priors", "variables", "initial", "chains",
                     "warmup", "steps", "keep", "thin"});
  FitStudy study{{read_birth_death_model(reader), reader.data(),
                  read_texts(reader.require("priors", R"x(["mu ~ uniform(0, 2)"])x"))}};
  if (const auto variables = reader.find("variables")) {
    study.model.variables = read_texts(*variables);
  }
  Sampling& sampling = study.sampling;
  if (const auto initial = reader.find("initial")) {
    sampling.initial = read_initial(*initial);
  }
  sampling.chains = reader.get("chains", std::to_string(sampling.chains)).count();
  sampling.warmup = reader.get("warmup", std::to_string(sampling.warmup)).count();
  sampling.steps = reader.get("steps", std::to_string(sampling.steps)).count();
  read_keeping(reader, sampling);
  return study;
}

void add_fields(Json& json, const FitResult& result) {
  add_fields(json, static_cast<const SamplerResult&>(result));
  const MaximumLikelihood& peak = result.maximum_likelihood;
  json["maximum_likelihood"] = {{"estimate", peak.estimate},
                                {"se", peak.se},
                                {"covariance", peak.covariance},
                                {"log_likelihood", peak.log_likelihood}};
}

std::string summarize(const FitResult& result) {
  const MaximumLikelihood& peak = result.maximum_likelihood;
  Columns columns(evenly_picked(result.variables.size(), result.variables.size()));
  columns.add("", [&](std::size_t k) { return result.variables[k]; });
  columns.add_figures("estimate", peak.estimate, 5);
  columns.add_figures("se", peak.se, 3);
  std::string text = fmt::format("Birth-death fit\n\nMaximum likelihood, whose log is {}\n{}",
                                 figure(peak.log_likelihood, 8), columns.text());
  if (result.empirical || result.exact) {
    text += "\nPosterior\n" + summarize(static_cast<const SamplerResult&>(result));
  }
  return text;
}

void add_tables(TidyTables& tables, const FitResult& result) {
  add_tables(tables, static_cast<const SamplerResult&>(result));
  const MaximumLikelihood& peak = result.maximum_likelihood;
  for (std::size_t k = 0; k < result.variables.size(); ++k) {
    tables.table("maximum_likelihood", {"variable", "estimate", "se"})
        .row({result.variables[k], peak.estimate[k], peak.se[k]});
  }
}

}  // namespace tallywalk
