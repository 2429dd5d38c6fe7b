// What the thinning step reads and writes.
#pragma once

#include "real_states.hpp"

namespace tallywalk::kernels {

/// Band 0 is the states from 0 to 15, and band k those from 2^(k + 3) to just under twice that.
/// A band is divided into this many equal cells.
inline constexpr int band_cells = 16;
inline constexpr int band_count = 50;
/// One Philox block gives this many candidates, so a round can leave the table by as many states.
inline constexpr int candidates_per_round = 2;

/// A view of the table of bounds on the rates. Each band has its own division of time into pieces.
struct BoundsView {
  /// For each piece, and within it each cell, this holds the lowest and highest birth rate, then
  /// the same for deaths, in events per `time_unit`. Where a rate may be invalid, both lowest rates
  /// are a negative number: the least that rounding could make of 0. Where there is no bound, the
  /// highest is infinite.
  const FloatPair* bounds = nullptr;
  /// The time at which each piece ends. The last piece of a band never does.
  const double* ends = nullptr;
  /// For each piece, the pieces of the bands below and above that hold its beginning.
  const i32* links = nullptr;
  /// The index of each band's first piece.
  const i32* first_pieces = nullptr;
  i32 pieces = 0;
  double time_unit = 1;
  /// A round may begin only in the states from `low` to `high`.
  double low = 0;
  double high = 0;
};

/// The observation times, with a guide table that finds any time among them.
struct ObservationTimes {
  /// There is one more entry than `count`, which is infinite.
  const double* times = nullptr;
  /// Entry b is the number of times whose `bucket` is under b. There is one more than `count`.
  const i32* guide = nullptr;
  i32 count = 0;
  double buckets_per_time = 0;

  TALLYWALK_INLINE i32 bucket(double time) const {
    const double place = time * buckets_per_time;
    return place < count ? static_cast<i32>(place) : count - 1;
  }

  /// Returns the number of observations at or before `time`.
  TALLYWALK_INLINE i32 up_to(double time) const {
    const i32* bounds = guide + bucket(time);
    // Evenly spaced times have a bucket each, and then need no loop.
    i32 low = bounds[0] + (times[bounds[0]] <= time ? 1 : 0);
    for (i32 high = times[low] <= time ? bounds[1] : low; low < high;) {
      const i32 middle = (low + high) >> 1;
      const bool passed = times[middle] <= time;
      low = passed ? middle + 1 : low;
      high = passed ? high : middle;
    }
    return low;
  }
};

/// The parameters that all trajectories of a launch share.
struct ThinningPlan {
  RealStart start;
  /// The high word of the trajectories' numbers.
  u32 number_high = 0;
  ObservationTimes observations;
  /// The last observation's time.
  double until = 0;
  BoundsView table;
  StopStates stops;
  /// This is 0 if nothing can ever happen in the state 0, and otherwise -1. Extinct trajectories
  /// then skip the remaining pieces.
  double absorbing = -1;
  u32 max_events = 0;
  u32 max_rounds = 0;
};

/// The state of trajectories between two rounds. The field types hold one value for each
/// trajectory.
template <class Real, class Unsigned, class Signed>
struct ThinnedFields {
  Real state;
  Real time;
  /// The time of the next observation.
  Real due;
  /// The low word of the trajectory's number.
  Unsigned number;
  /// The number of the next round, which is that of its block in the trajectory's stream.
  Unsigned round;
  Unsigned events;
  /// The piece of the table that the trajectory is in, or `no_piece`.
  Signed piece;
  /// The index of the next observation. A trajectory that has made them all is finished.
  Signed observation;
};

using ThinnedState = ThinnedFields<double, u32, i32>;

/// Marks a trajectory that found a rate invalid at its state and time.
inline constexpr i32 no_piece = -1;

/// Each candidate can end a sojourn, which adds two counts.
inline constexpr int observations_per_round = 2 * candidates_per_round;

}  // namespace tallywalk::kernels
