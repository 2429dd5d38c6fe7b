#include "host/kinds/birth_death/io.hpp"
#include "host/kinds/fit/io.hpp"
#include "host/kinds/fit/job.hpp"
#include "host/kinds/kind.hpp"
#include "host/kinds/mcmc/io.hpp"

namespace tallywalk {
namespace {

Study read_fit(StudyReader& reader) {
  FitStudy study{
      {read_birth_death_model(reader), reader.data(), read_texts(reader.require("priors"))}};
  if (const auto variables = reader.find("variables")) {
    study.model.variables = read_texts(*variables);
  }
  Sampling& sampling = study.sampling;
  if (const auto initial = reader.find("initial")) {
    sampling.initial = read_initial(*initial);
  }
  sampling.chains = reader.get("chains").count();
  sampling.warmup = reader.get("warmup").count();
  sampling.steps = reader.get("steps").count();
  read_keeping(reader, sampling);
  return study;
}

}  // namespace

Kind fit_kind() {
  const Keys keys = {
      {"priors", Key::mixed, "a prior for each unknown", "", R"x(["mu ~ uniform(0, 2)"])x"},
      {"variables", Key::mixed, "the order of the unknowns in the result"},
      {"initial", Key::mixed, "a start for any of the unknowns"},
      {"chains", Key::count, "the number of chains to run", "8", "", {}, "8"},
      {"warmup",
       Key::count,
       "the number of first steps that are not counted",
       "500",
       "",
       {},
       "500"},
      {"steps", Key::count, "the number of counted steps in each chain", "1000", "", {}, "1000"}};
  return with_types<FitStudy, FitResult>(
      {"fit", "fit.md", rate_keys() + keys + keeping_keys(), read_fit});
}

}  // namespace tallywalk
