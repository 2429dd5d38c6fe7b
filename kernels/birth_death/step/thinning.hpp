// What the thinning step reads and writes.
#pragma once

#include "interval_streams.hpp"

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

/// The parameters that all trajectories share in one interval between observations.
struct ThinningPlan {
  IntervalStreams streams;
  BoundsView table;
  double from = 0;
  double until = 0;
  StopStates stops;
  /// This is 0 if nothing can ever happen in the state 0, and otherwise -1. Extinct trajectories
  /// then skip the remaining pieces.
  double absorbing = -1;
  u32 max_events = 0;
  /// The most rounds that a trajectory may take in one interval.
  u32 max_rounds = 0;
};

/// The state of trajectories between two rounds. The field types hold one value for each
/// trajectory.
template <class Real, class Unsigned, class Signed>
struct ThinnedFields {
  Real state;
  Real time;
  /// The low word of the trajectory's number.
  Unsigned number;
  Unsigned events;
  Signed piece;
};

/// The reason why a trajectory cannot go on until the host has dealt with it.
enum class ErrorCode : u32 { none, outside_table, invalid_rate, too_many_events, too_many_rounds };

/// The outcome of one call of `ThinningBatch::advance`.
struct ThinningReport {
  u64 events = 0;
  /// This is not 0 if a trajectory has yet to reach the end of the interval.
  u32 unfinished = 0;
  /// The error of any one trajectory that has one. Its state and time follow.
  ErrorCode error_code = ErrorCode::none;
  double state = 0;
  double time = 0;
};

/// The state of a trajectory on a GPU between launches. Its population is kept apart, for counting.
struct SuspendedTrajectory {
  double time;
  u32 round;
  u32 events;
  i32 piece;
};

struct ThinningLaunch {
  ThinningPlan plan;
  /// Whether this is the interval's first launch.
  bool opening;
  u32 first_number;
  u32 count;
  /// The most rounds that a thread runs in one launch.
  u32 rounds;
  double* states;
  SuspendedTrajectory* trajectories;
  /// The columns of the formulas' sums.
  const double* data;
  ThinningReport* report;
};

}  // namespace tallywalk::kernels
