#include <fmt/format.h>

#include "host/kinds/reactions/io.hpp"
#include "host/kinds/reactions/output/quantities.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t most_listed_species = 40;
constexpr std::size_t most_species_by_time = 8;

/// Adds the columns that describe `pair_of(k)`.
template <class PairOf>
void add_summary_columns(Columns& columns, const ReactionResult& result, PairOf pair_of) {
  if (result.empirical) {
    columns.add("mean", [&](std::size_t k) { return figure(pair_of(k).sampled.mean, 7); });
    columns.add("+-", [&](std::size_t k) { return figure(pair_of(k).sampled.mean_se, 2); });
  }
  if (result.exact) {
    columns.add("exact mean", [&](std::size_t k) { return figure(pair_of(k).exact.mean, 7); });
  }
  columns.add("sd",
              [&](std::size_t k) { return figure(std::sqrt(pair_of(k).main().variance), 4); });
  columns.add("95% from", [&](std::size_t k) { return figure(pair_of(k).main().quantiles[0], 6); });
  columns.add("median", [&](std::size_t k) { return figure(pair_of(k).main().quantiles[2], 6); });
  columns.add("to", [&](std::size_t k) { return figure(pair_of(k).main().quantiles[4], 6); });
}

std::string means_by_time(const ReactionResult& result) {
  if (result.times.size() < 2) {
    return {};
  }
  Columns columns(evenly_picked(result.times.size(), 11));
  columns.add_figures("t", result.times, 6);
  for (std::size_t k = 0; k < std::min(result.species.size(), most_species_by_time); ++k) {
    columns.add(result.species[k], [&](std::size_t time) {
      return figure(quantity_at(result, k, time).main().mean, 6);
    });
  }
  return "Means\n" + columns.text() + "\n";
}

std::string last_time_table(const ReactionResult& result) {
  const std::size_t listed = std::min(result.species.size(), most_listed_species);
  const auto pair_of = [&](std::size_t k) {
    return quantity_at(result, k, result.times.size() - 1);
  };
  Columns columns(evenly_picked(listed, listed));
  columns.add("species", [&](std::size_t k) { return result.species[k]; });
  add_summary_columns(columns, result, pair_of);
  columns.add("at 0", [&](std::size_t k) { return figure(pair_of(k).main().extinct, 4); });
  const std::size_t others = result.species.size() - listed;
  return fmt::format("At t = {:g}\n{}{}\n", result.times.back(), columns.text(),
                     others > 0 ? fmt::format("and {} more, which --out writes\n", others) : "");
}

std::string outcomes_table(const ReactionResult& result) {
  const std::vector<OutcomePair> outcomes = outcomes_of(result);
  if (outcomes.empty()) {
    return {};
  }
  Columns columns(evenly_picked(outcomes.size(), outcomes.size()));
  columns.add("outcome", [&](std::size_t k) { return outcomes[k].name; });
  add_summary_columns(columns, result, [&](std::size_t k) { return outcomes[k]; });
  columns.add("happened", [&](std::size_t k) {
    return figure(result.empirical ? outcomes[k].sampled_share : outcomes[k].exact_share, 5);
  });
  std::string title = "Outcomes";
  if (result.empirical && result.empirical->given) {
    title += fmt::format(", in the {:.4g}% that met given", 100 * *result.empirical->given);
  }
  return title + "\n" + columns.text() + "\n";
}

}  // namespace

std::string summarize(const ReactionResult& result) {
  std::string text = "Reaction network";
  if (result.empirical) {
    text += fmt::format(", {} trajectories", grouped(result.empirical->trajectories));
  }
  if (result.exact) {
    text += fmt::format(", reference by {} (error under {:.1g})", result.exact->method,
                        result.exact->error_bound);
  }
  text += "\n\n" + means_by_time(result) + last_time_table(result) + outcomes_table(result);
  if (result.run) {
    text += describe(*result.run, "events");
  }
  if (result.verdict && !result.verdict->method.empty()) {
    text += fmt::format("{} of the run's events were replayed and tested against the rates{}.\n",
                        grouped(result.checked_events),
                        result.exact ? "" : ", since no exact reference is within reach");
  }
  return text;
}

}  // namespace tallywalk
