#include <fmt/format.h>

#include "host/kinds/reactions/io.hpp"
#include "host/kinds/reactions/output/quantities.hpp"

namespace tallywalk {
namespace {

using Row = std::vector<Cell>;

/// Opens a table whose rows have the `keys`, a source, the moments, one `share` and the quantiles.
TidyTable& summary_table(TidyTables& tables, const std::string& name, std::vector<std::string> keys,
                         const char* share) {
  keys.insert(keys.end(), {"source", "mean", "mean_se", "variance", share});
  for (const double level : quantile_levels) {
    keys.push_back(fmt::format("q{}", level));
  }
  return tables.table(name, keys);
}

void add_summary_row(const TidyTable& table, Row row, const std::string& source,
                     const QuantitySummary& summary, double mean_se, double share) {
  row.insert(row.end(), {source, summary.mean, mean_se, summary.variance, share});
  row.insert(row.end(), summary.quantiles.begin(), summary.quantiles.end());
  table.row(row);
}

void add_law_rows(const TidyTable& table, Row row, const QuantityPair& pair) {
  const PairedLaws laws = table.is_wanted() ? pair.whole_laws() : PairedLaws();
  const std::size_t keys = row.size();
  for (std::size_t k = 0; k < laws.size; ++k) {
    row.resize(keys);
    row.insert(row.end(), {laws.first + static_cast<std::int64_t>(k) * laws.width, laws.width,
                           entry(laws.counts, k), entry(laws.p, k)});
    table.row(row);
  }
}

void add_quantities(TidyTables& tables, const ReactionResult& result) {
  const TidyTable& moments = summary_table(tables, "moments", {"time", "species"}, "extinct");
  const TidyTable& laws =
      tables.table("distribution", {"time", "species", "state", "width", "count", "exact_p"});
  for (std::size_t species = 0; species < result.species.size(); ++species) {
    for (std::size_t time = 0; time < result.times.size(); ++time) {
      const Row keys = {result.times[time], result.species[species]};
      const QuantityPair pair = quantity_at(result, species, time);
      if (result.empirical) {
        add_summary_row(moments, keys, "empirical", pair.sampled, pair.sampled.mean_se,
                        pair.sampled.extinct);
      }
      if (result.exact) {
        add_summary_row(moments, keys, "exact", pair.exact, NAN, pair.exact.extinct);
      }
      add_law_rows(laws, keys, pair);
    }
  }
}

void add_outcome_tables(TidyTables& tables, const ReactionResult& result) {
  for (const OutcomePair& outcome : outcomes_of(result)) {
    const TidyTable& table = summary_table(tables, "outcomes", {"outcome"}, "share");
    if (result.empirical) {
      add_summary_row(table, {outcome.name}, "empirical", outcome.sampled, outcome.sampled.mean_se,
                      outcome.sampled_share);
    }
    if (!std::isnan(outcome.exact.mean) || !std::isnan(outcome.exact_share)) {
      add_summary_row(table, {outcome.name}, "exact", outcome.exact, NAN, outcome.exact_share);
    }
    add_law_rows(
        tables.table("outcome_distribution", {"outcome", "value", "width", "count", "exact_p"}),
        {outcome.name}, outcome);
  }
}

/// A path has a row for each species at the start, and then one for each change of a species.
void add_path_rows(TidyTables& tables, const ReactionSample& sample) {
  for (std::size_t number = 0; number < sample.paths.size(); ++number) {
    const TidyTable& table = tables.table("paths", {"trajectory", "time", "species", "state"});
    const auto& [times, states] = sample.paths[number];
    for (std::size_t k = 0; k < times.size() && table.is_wanted(); ++k) {
      for (std::size_t species = 0; species < states.size(); ++species) {
        if (k == 0 || states[species][k] != states[species][k - 1]) {
          table.row({number, times[k], sample.species[species], states[species][k]});
        }
      }
    }
  }
}

}  // namespace

void add_tables(TidyTables& tables, const ReactionResult& result) {
  add_quantities(tables, result);
  add_outcome_tables(tables, result);
  if (result.empirical) {
    add_path_rows(tables, *result.empirical);
  }
}

}  // namespace tallywalk
