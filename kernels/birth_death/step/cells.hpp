// What the step of a caller's own cells reads and writes.
#pragma once

#include "../../random/stream.hpp"

namespace tallywalk::kernels {

inline constexpr int most_cell_parameters = 32;
/// A cell's events in one time step are counted in 32 bits.
inline constexpr u32 most_cell_events = 2'000'000'000;
/// The largest population of a cell. From it, one time step's events cannot reach a population that
/// a double would round.
inline constexpr i64 largest_cell = (i64{1} << 53) - (i64{1} << 32);
/// The limit on a cell's total rate, in events a time step. Under it, the event step's arithmetic
/// stays in range.
inline constexpr float fastest_cell_rate = 1e30F;

/// The parameters that all cells share in one time step.
struct CellClock {
  /// The Philox key of this time step.
  StreamKey key;
  double duration = 0;
  u32 max_events = 0;
};

enum class CellStatus : u32 { done, bad_population, bad_rate, too_many_events };

/// An array with a value for each cell or, if it is null, one value for all.
struct CellColumn {
  const double* values = nullptr;
  double value = 0;
};

/// A batch of consecutive cells, from the one numbered `first`.
struct CellBatch {
  CellClock clock;
  u64 first = 0;
  u64 count = 0;
  i64* populations = nullptr;
  i32 parameter_count = 0;
  CellColumn parameters[most_cell_parameters];
};

/// A cell that could not be advanced, with all that a message about it needs.
struct CellFault {
  CellStatus status = CellStatus::done;
  u64 cell = 0;
  u64 time_step = 0;
  i64 population = 0;
  double parameters[most_cell_parameters] = {};
};

struct CellReport {
  unsigned long long events = 0;
  CellFault fault;
};

struct CellLaunch {
  CellBatch batch;
  u64 time_step;
  /// The columns of the formulas' sums.
  const double* data;
  CellReport* report;
};

}  // namespace tallywalk::kernels
