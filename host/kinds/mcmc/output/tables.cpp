#include <fmt/format.h>

#include <cmath>

#include "host/kinds/mcmc/io.hpp"

namespace tallywalk {
namespace {

using Names = std::vector<std::string>;

void add_moments(TidyTables& tables, const Names& names, const std::string& source,
                 const JointMoments& moments, const Posterior* sample) {
  Names columns = {"variable", "source", "mean", "sd", "mean_se", "ess"};
  for (const double level : quantile_levels) {
    columns.push_back(fmt::format("q{}", level));
  }
  for (std::size_t k = 0; k < moments.mean.size(); ++k) {
    std::vector<Cell> row = {
        names[k], source, moments.mean[k],
        sample != nullptr ? sample->sd[k] : std::sqrt(moments.covariance[k][k])};
    if (sample != nullptr) {
      row.insert(row.end(), {sample->mean_se[k], sample->ess[k]});
      for (const std::vector<double>& quantile : sample->quantiles) {
        row.emplace_back(quantile[k]);
      }
    }
    row.resize(columns.size());
    tables.table("moments", columns).row(row);
    for (std::size_t j = 0; j < moments.covariance.size(); ++j) {
      tables.table("covariance", {"variable", "with", "source", "covariance"})
          .row({names[k], names[j], source, moments.covariance[k][j]});
    }
    for (std::size_t lag = 0; !moments.autocorrelation.empty() && lag <= max_lag; ++lag) {
      tables.table("autocorrelation", {"variable", "lag", "source", "autocorrelation"})
          .row({names[k], lag, source, moments.autocorrelation[k][lag]});
    }
  }
}

void add_by_variable(TidyTables& tables, const Posterior& sample) {
  diagnostics_table(sample.variables, sample.diagnostics).add_to(tables, "diagnostics");
  for (std::size_t k = 0; k < sample.variables.size(); ++k) {
    const auto& [edges, counts] = sample.histograms[k];
    TidyTable& table = tables.table("histograms", {"variable", "low", "high", "count"});
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
      table.row({sample.variables[k], edges[bin], edges[bin + 1], counts[bin]});
    }
  }
}

/// A draw's number is that of its counted step.
void add_draws(TidyTables& tables, const Draws& draws, std::uint64_t thin) {
  Names columns = {"chain", "draw"};
  columns.insert(columns.end(), draws.variables.begin(), draws.variables.end());
  TidyTable& table = tables.table("draws", columns);
  std::vector<Cell> row(columns.size());
  for (std::size_t index = 0; index < draws.chains * draws.length; ++index) {
    row[0] = index / draws.length;
    row[1] = index % draws.length * thin;
    for (std::size_t k = 0; k < draws.values.size(); ++k) {
      row[k + 2] = draws.values[k][index];
    }
    table.row(row);
  }
}

}  // namespace

void add_tables(TidyTables& tables, const SamplerResult& result) {
  if (const auto& sample = result.empirical) {
    add_moments(tables, result.variables, "empirical", *sample, &*sample);
    add_by_variable(tables, *sample);
    add_draws(tables, sample->draws, sample->thin);
  }
  if (result.exact) {
    add_moments(tables, result.variables, "exact", *result.exact, nullptr);
  }
}

}  // namespace tallywalk
