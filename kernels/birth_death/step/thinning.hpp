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

/// Bounds on the rates. Each band has its own division of time into pieces.
struct BoundsView {
  /// By piece, then cell: the lowest and highest birth rate, then the same for deaths, in events
  /// per `time_unit`. Where a rate may be invalid, both lowest rates are a negative number: the
  /// least that rounding could make of 0. Where there is no bound, the highest is infinite.
  const FloatPair* bounds = nullptr;
  /// When each piece ends. A band's last never does.
  const double* ends = nullptr;
  /// For each piece, the pieces of the bands below and above that hold its beginning.
  const i32* links = nullptr;
  /// By band.
  const i32* first_pieces = nullptr;
  i32 pieces = 0;
  double time_unit = 1;
  /// A round may begin only in the states from `low` to `high`.
  double low = 0;
  double high = 0;
};

/// The same for all trajectories in one interval between observations.
struct ThinningPlan {
  IntervalStreams streams;
  BoundsView table;
  double from = 0;
  double until = 0;
  StopStates stops;
  /// 0 if nothing can ever happen there, which spares the extinct their way through the pieces.
  double absorbing = -1;
  u32 max_events = 0;
  /// For each interval.
  u32 max_rounds = 0;
};

/// Trajectories between two rounds, on any types that hold one value each.
template <class Real, class Unsigned, class Signed>
struct ThinnedFields {
  Real state;
  Real time;
  /// The low word of the trajectory's number.
  Unsigned number;
  Unsigned events;
  Signed piece;
};

/// Why a trajectory cannot go on until the host has seen to it.
enum class ErrorCode : u32 { none, outside_table, invalid_rate, too_many_events, too_many_rounds };

/// What became of a batch in a short spell of work.
struct ThinningReport {
  u64 events = 0;
  /// Not 0 if a trajectory has yet to reach the end of the interval.
  u32 unfinished = 0;
  /// That of any one trajectory, with its state and time.
  ErrorCode error_code = ErrorCode::none;
  double state = 0;
  double time = 0;
};

/// A trajectory on a GPU, between launches. Its state is kept apart, for counting.
struct RestingTrajectory {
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
  /// A thread's share of a launch.
  u32 rounds;
  double* states;
  RestingTrajectory* trajectories;
  /// The columns of the formulas' sums.
  const double* data;
  ThinningReport* report;
};

}  // namespace tallywalk::kernels
