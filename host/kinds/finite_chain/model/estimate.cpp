// Estimates a transition matrix from observed states, by maximum likelihood.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "host/base/wording.hpp"
#include "host/kinds/finite_chain/model/observations.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/finite_chain.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

std::vector<ChainEstimate::Entry> count_transitions(const std::vector<Observation>& rows) {
  std::unordered_map<std::uint64_t, std::uint64_t> counts;
  for (std::size_t k = 1; k < rows.size(); ++k) {
    const std::uint32_t from = rows[k - 1].state;
    if (rows[k].follows_previous && std::max(from, rows[k].state) != Observation::missing) {
      ++counts[std::uint64_t{from} << 32 | rows[k].state];
    }
  }
  std::vector<ChainEstimate::Entry> entries;
  entries.reserve(counts.size());
  for (const auto& [pair, count] : counts) {
    entries.push_back(
        {static_cast<std::uint32_t>(pair >> 32), static_cast<std::uint32_t>(pair), count});
  }
  return entries;
}

}  // namespace

ChainEstimate estimate_chain(const DataTable& sequences, const States& states) {
  const FloatingPointScope scope;
  Observations observations = read_observations(sequences, states);
  ChainEstimate estimate{.states = std::move(observations.states),
                         .entries = count_transitions(observations.rows),
                         .notes = std::move(observations.notes)};
  if (estimate.entries.empty()) {
    throw InputError("the sequences hold no transition", "sequences",
                     "a series needs a state at two successive steps");
  }
  if (const auto missing =
          std::ranges::count(observations.rows, Observation::missing, &Observation::state)) {
    estimate.notes.push_back(fmt::format(
        "No transition is counted into or out of a row without a state: {} in all.", missing));
  }
  std::vector<double> departures(estimate.states.size());
  for (const ChainEstimate::Entry& entry : estimate.entries) {
    departures[entry.from] += static_cast<double>(entry.count);
  }
  for (ChainEstimate::Entry& entry : estimate.entries) {
    entry.p = static_cast<double>(entry.count) / departures[entry.from];
    entry.se = std::sqrt(entry.p * (1 - entry.p) / departures[entry.from]);
  }
  const std::size_t observed = estimate.entries.size();
  for (std::uint32_t i = 0; i < departures.size(); ++i) {
    if (departures[i] == 0) {
      estimate.entries.push_back({.from = i, .to = i, .p = 1, .se = NAN});
    }
  }
  if (const std::size_t never_left = estimate.entries.size() - observed; never_left > 0) {
    estimate.notes.push_back(fmt::format(
        "No step from the state {}{} was observed. Such a state is taken as absorbing, which "
        "decides the long run.",
        shortened(estimate.states.label(estimate.entries[observed].from)),
        never_left > 1 ? fmt::format(" or from {} more", never_left - 1) : ""));
  }
  std::ranges::sort(estimate.entries, {},
                    [](const auto& entry) { return std::pair(entry.from, entry.to); });
  return estimate;
}

}  // namespace tallywalk
