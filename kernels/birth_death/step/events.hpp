// What the birth-death event step reads and writes. States are 32-bit offsets from an origin that
// the host chooses, and time is in a unit that the host chooses.
#pragma once

#include "../../random/stream.hpp"

namespace tallywalk::kernels {

/// One Philox block gives this many events, so a block reads the rates of up to three states beyond
/// its window.
inline constexpr int events_per_block = 4;

/// The parameters that all trajectories of a launch share.
struct EventPlan {
  StreamKey key;
  /// The high word of the trajectories' numbers.
  u32 number_high = 0;
  u32 max_events = 0;

  StartCuts start;
  /// The starting state for each entry of `start`.
  const i32* start_states = nullptr;
  /// The first of those, which is all that a step reads of a fixed start.
  i32 only_start = 0;

  i32 first_observation = 0;
  i32 observations = 0;
  /// The time before each observation, divided by ln 2 because waits are drawn as log2.
  /// There is one more entry than observations, and at least `short_table`.
  const float* intervals = nullptr;
  /// The entry of `first_observation`.
  float first_interval = 0;
  /// The length of every interval after the first observation, or 0 if they differ.
  float spacing = 0;
  /// Whether the step is `draw_sojourns`, which needs a spacing, and not `draw_events`.
  bool by_sojourns = false;

  /// A block of events may begin only in the states from `low` to `high`.
  i32 low = 0;
  i32 high = 0;
};

/// The state of trajectories between two blocks of events. The field types hold one value for each
/// trajectory.
template <class Unsigned, class Signed, class Real>
struct TrajectoryFields {
  /// The low word of the trajectory's number.
  Unsigned number;
  /// The number of the next block of its stream.
  Unsigned block;
  Unsigned events;
  Signed state;
  /// The index of the next observation. A trajectory that has made them all is finished.
  Signed observation;
  /// The time left until that observation is `left - carry`, a compensated sum.
  Real left;
  Real carry;
};

using TrajectoryState = TrajectoryFields<u32, i32, float>;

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

/// Quadratic rates whose second factors are both 1. They give the same bits with less work.
struct LineRates : QuadraticRates {};

/// A table of the birth and death rate of each state. The pointer is to the state `first`.
struct TabledRates {
  const FloatPair* rates;
  i32 first;
};

/// Returns the most counts that one block of a trajectory's events can add.
TALLYWALK_INLINE constexpr int observations_per_block(bool by_sojourns) {
  return by_sojourns ? 2 * events_per_block : 1;
}

}  // namespace tallywalk::kernels
