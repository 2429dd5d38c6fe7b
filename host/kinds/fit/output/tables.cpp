#include "host/kinds/fit/output/tables.hpp"

#include <fmt/format.h>

#include "host/io/dates.hpp"
#include "host/kinds/fit/io.hpp"
#include "host/kinds/mcmc/io.hpp"

namespace tallywalk {
namespace {

/// Adds a table with a row for each series and time. With `has_counts`, the times are the last ones
/// of the series, whose counts are shown too.
void add_populations(TidyTables& tables, const std::string& name, const FitResult& result,
                     const std::vector<Population>& populations, bool has_counts) {
  const auto origin = parse_date(result.origin);
  std::vector<std::string> columns = {"series", "time"};
  if (origin) {
    columns.emplace_back("date");
  }
  if (has_counts) {
    columns.emplace_back("count");
  }
  columns.insert(columns.end(), {"mean", "variance", "extinct"});
  for (const double level : quantile_levels) {
    columns.push_back(fmt::format("q{}", level));
  }
  for (std::size_t s = 0; s < populations.size(); ++s) {
    const Population& population = populations[s];
    const CountSeries& series = result.series[s];
    for (std::size_t k = 0; k < population.times.size(); ++k) {
      std::vector<Cell> row = {series.name, population.times[k]};
      if (origin) {
        row.emplace_back(format_date(*origin + population.times[k]));
      }
      if (has_counts) {
        row.emplace_back(series.counts[series.counts.size() - population.times.size() + k]);
      }
      row.insert(row.end(), {population.mean[k], population.variance[k], population.extinct[k]});
      for (const std::vector<double>& quantile : population.quantiles) {
        row.emplace_back(quantile[k]);
      }
      tables.table(name, columns).row(row);
    }
  }
}

}  // namespace

Columns estimates_table(const FitResult& result) {
  const MaximumLikelihood& peak = result.maximum_likelihood;
  Columns columns(evenly_picked(result.variables.size(), result.variables.size()));
  columns.add("", "variable", [&](std::size_t k) { return result.variables[k]; });
  columns.add("estimate", "estimate", [&](std::size_t k) { return peak.estimate[k]; }, 5);
  columns.add("se", "se", [&](std::size_t k) { return peak.se[k]; }, 3);
  return columns;
}

void add_tables(TidyTables& tables, const FitResult& result) {
  add_tables(tables, static_cast<const SamplerResult&>(result));
  estimates_table(result).add_to(tables, "maximum_likelihood");
  tables.table("goodness", {"log_likelihood", "aic", "p_value"})
      .row({result.maximum_likelihood.log_likelihood, result.maximum_likelihood.aic,
            result.goodness.p_value});
  add_populations(tables, "fitted", result, result.fitted, true);
  add_populations(tables, "hidden", result, result.hidden, true);
  add_populations(tables, "forecast", result, result.forecast, false);
}

void add_figures(PointSummary& summary, const FitResult& result) {
  add_figures(summary, static_cast<const SamplerResult&>(result));
  const auto add = [&](const std::string& name, double value) {
    summary.figures.push_back({name, Figure::absent, Figure::absent, value});
  };
  const MaximumLikelihood& peak = result.maximum_likelihood;
  for (std::size_t k = 0; k < result.variables.size(); ++k) {
    add("estimate_" + result.variables[k], peak.estimate[k]);
  }
  add("log_likelihood", peak.log_likelihood);
  add("aic", peak.aic);
  add("goodness_p_value", result.goodness.p_value);
}

}  // namespace tallywalk
