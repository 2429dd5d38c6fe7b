#include "host/kinds/fit/io.hpp"

#include <fmt/format.h>

#include "host/io/json.hpp"
#include "host/io/terminal.hpp"
#include "host/kinds/mcmc/io.hpp"

namespace tallywalk {
namespace {

Columns estimates_table(const FitResult& result) {
  const MaximumLikelihood& peak = result.maximum_likelihood;
  Columns columns(evenly_picked(result.variables.size(), result.variables.size()));
  columns.add("", "variable", [&](std::size_t k) { return result.variables[k]; });
  columns.add("estimate", "estimate", [&](std::size_t k) { return peak.estimate[k]; }, 5);
  columns.add("se", "se", [&](std::size_t k) { return peak.se[k]; }, 3);
  return columns;
}

}  // namespace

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
  std::string text = fmt::format("Birth-death fit\n\nMaximum likelihood, whose log is {}\n{}",
                                 figure(peak.log_likelihood, 8), estimates_table(result).text());
  if (result.empirical || result.exact) {
    text += "\nPosterior\n" + summarize(static_cast<const SamplerResult&>(result));
  }
  return text;
}

void add_tables(TidyTables& tables, const FitResult& result) {
  add_tables(tables, static_cast<const SamplerResult&>(result));
  estimates_table(result).add_to(tables, "maximum_likelihood");
}

void add_figures(PointSummary& summary, const FitResult& result) {
  constexpr double absent = Figure::absent;
  add_figures(summary, static_cast<const SamplerResult&>(result));
  const MaximumLikelihood& peak = result.maximum_likelihood;
  for (std::size_t k = 0; k < result.variables.size(); ++k) {
    summary.figures.push_back(
        {"estimate_" + result.variables[k], absent, absent, peak.estimate[k]});
  }
  summary.figures.push_back({"log_likelihood", absent, absent, peak.log_likelihood});
}

}  // namespace tallywalk
