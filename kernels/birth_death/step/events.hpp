// What the birth-death event step reads and writes. States are 32-bit offsets from an origin that
// the host chooses, and time is in a unit that the host chooses.
#pragma once

#include "../../random/stream.hpp"

namespace tallywalk::kernels {

/// One Philox block gives this many events, so a walker can leave a window by one less.
inline constexpr int events_per_block = 4;

/// The same for all trajectories of a launch.
struct EventPlan {
  StreamKey key;
  /// The high word of the trajectories' numbers.
  u32 number_high = 0;
  u32 max_events = 0;

  StartCuts start;
  /// The state for each entry of `start`.
  const i32* start_states = nullptr;

  i32 first_observation = 0;
  i32 observations = 0;
  /// The time before each observation, divided by ln 2 because waits are drawn as log2.
  /// There is one more entry than observations, and at least `short_table`.
  const float* intervals = nullptr;
  /// The length of every interval after the first observation, or 0 if they differ.
  float spacing = 0;
  /// Whether the step is `draw_sojourns`, which needs a spacing, and not `draw_events`.
  bool by_sojourns = false;

  /// A block of events may begin only in the states from `low` to `high`.
  i32 low = 0;
  i32 high = 0;
};

/// Trajectories between two blocks of events, on any types that hold one value each.
template <class Unsigned, class Signed, class Real>
struct TrajectoryFields {
  /// The low word of the trajectory's number.
  Unsigned number;
  /// The next block of its stream.
  Unsigned block;
  Unsigned events;
  Signed state;
  /// The next observation. A walker that has made them all is finished.
  Signed observation;
  /// The time left until that observation is `left - carry`, a compensated sum.
  Real left;
  Real carry;
};

using TrajectoryState = TrajectoryFields<u32, i32, float>;

/// Trajectories that have not begun, by the low words of their numbers.
struct PendingRange {
  u32 next = 0;
  u32 count = 0;
};

/// The rate (slope*n + intercept) * (second_slope*n + second_intercept). Factors keep roots exact.
struct Quadratic {
  float slope = 0;
  float intercept = 0;
  float second_slope = 0;
  float second_intercept = 1;
};

struct QuadraticRates {
  Quadratic birth;
  Quadratic death;
};

/// As `QuadraticRates`, with the same bits, where both second factors are 1.
struct LineRates : QuadraticRates {};

/// Birth and death rates by state. The pointer is to the state `first`.
struct TabledRates {
  const FloatPair* rates;
  i32 first;
};

/// A sighting in row 2k + 1 stands for observation k and all later ones. One in row 2k is
/// observation k alone or, by stays, ends such a run after observation k.
TALLYWALK_INLINE constexpr i32 observation_rows(i32 observations) {
  return 2 * observations;
}

/// The most sightings that one block of a trajectory's events gives.
TALLYWALK_INLINE constexpr int observations_per_block(bool by_sojourns) {
  return by_sojourns ? 2 * events_per_block : 1;
}

struct Observation {
  i32 row;
  i32 state;
};

}  // namespace tallywalk::kernels
