#include "host/kinds/birth_death/sampling/trajectory_worker.hpp"

#include <algorithm>
#include <utility>

namespace tallywalk {
namespace {

/// A number of trajectories in a state, or a change of that number modulo 2^64.
struct Occupancy {
  std::int64_t state;
  std::uint64_t count;
};

/// Returns the sum of `before` and `changes`. Like `before`, it is in order of state and has no 0.
std::vector<Occupancy> changed(const std::vector<Occupancy>& before,
                               std::vector<Occupancy> changes) {
  // The changes mostly come as a few sorted runs, which suits a merge sort.
  std::ranges::stable_sort(changes, {}, &Occupancy::state);
  std::vector<Occupancy> after(before.size() + changes.size());
  std::ranges::merge(before, changes, after.begin(), {}, &Occupancy::state, &Occupancy::state);
  for (std::size_t k = 1; k < after.size(); ++k) {
    if (after[k].state == after[k - 1].state) {
      after[k].count += std::exchange(after[k - 1].count, 0);
    }
  }
  std::erase_if(after, [](const Occupancy& one) { return one.count == 0; });
  return after;
}

}  // namespace

void add_observations(std::span<const kernels::CountedObservation> observations,
                      ObservationCoding coding, PopulationCounts& counts) {
  // The beginning and the end of a run each change the count of their state from one time on.
  std::vector<std::vector<Occupancy>> changes(counts.times() + 1);
  for (const auto& [observation, count] : observations) {
    const std::size_t time = observation.row / 2;
    const std::int64_t state = coding.origin + observation.state;
    if (observation.row % 2 == 1) {
      changes[time].push_back({state, count});
    } else if (coding.by_sojourns) {
      changes[time + 1].push_back({state, -count});
    } else {
      counts.add(time, state, count);
    }
  }
  std::vector<Occupancy> resting;
  for (std::size_t time = 0; time < counts.times(); ++time) {
    if (!changes[time].empty()) {
      resting = changed(resting, std::move(changes[time]));
    }
    for (const auto [state, count] : resting) {
      counts.add(time, state, count);
    }
  }
}

}  // namespace tallywalk
