#include "host/kinds/birth_death/sampling/trajectory_worker.hpp"

#include <algorithm>
#include <utility>

namespace tallywalk {

using kernels::CountedObservation;

void add_observations(std::span<const CountedObservation> observations, ObservationCoding coding,
                      PopulationCounts& counts) {
  std::vector<CountedObservation> lasting;
  for (const CountedObservation& seen : observations) {
    if (seen.observation.row % 2 == 0 && !coding.by_sojourns) {
      counts.add(seen.observation.row / 2, coding.origin + seen.observation.state, seen.count);
    } else {
      lasting.push_back(seen);
    }
  }
  // The beginning and the end of a run each change the count of their state from this observation
  // on.
  const auto takes_effect = [](const CountedObservation& seen) {
    return seen.observation.row / 2 + 1 - seen.observation.row % 2;
  };
  std::ranges::sort(lasting, {}, [&](const CountedObservation& seen) {
    return std::pair(seen.observation.state, takes_effect(seen));
  });
  std::uint64_t resting = 0;
  for (auto seen = lasting.begin(); seen != lasting.end(); ++seen) {
    const auto [row, state] = seen->observation;
    resting += row % 2 == 1 ? seen->count : -seen->count;
    const bool is_last = seen + 1 == lasting.end() || seen[1].observation.state != state;
    const int until = is_last ? static_cast<int>(counts.times()) : takes_effect(seen[1]);
    for (int time = takes_effect(*seen); time < until && resting > 0; ++time) {
      counts.add(time, coding.origin + state, resting);
    }
    resting = is_last ? 0 : resting;
  }
}

}  // namespace tallywalk
