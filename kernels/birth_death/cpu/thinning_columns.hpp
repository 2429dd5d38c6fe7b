// A batch of the CPU's thinning, field by field, as lanes load and store it.
#pragma once

#include "kernels/birth_death/cpu/batches.hpp"
#include "kernels/program/program.hpp"

namespace tallywalk::kernels {

/// Entries past the last trajectory hold stale values, but always a piece that the table has.
using TrajectoryTable = ThinnedFields<BatchColumn<double>, BatchColumn<u32>, BatchColumn<i32>>;

/// Each trajectory's latest candidate, in the form of a squeeze miss whether or not it is one.
struct SqueezeMissTable {
  BatchColumn<double> time;
  BatchColumn<float> birth_level;
  BatchColumn<float> death_level;
  BatchColumn<float> least;
};

/// A block of real squeeze misses, packed for the interpreter.
struct SqueezeMissBlock {
  /// The inputs of the formulas: the states, then the times.
  std::array<double, 2 * block_points> inputs;
  std::array<float, block_points> birth_level;
  std::array<float, block_points> death_level;
  std::array<float, block_points> least;
  std::array<i32, block_points> jumps;
};

struct ThinningColumns {
  const Program& rates;
  int rounds_per_call;
  Interpreter interpreter = {};
  /// All the trajectories of an interval begin together, so they are in the same round.
  u32 round = 0;
  u32 active_count = 0;
  u32 arrived_count = 0;
  alignas(64) TrajectoryTable active = {};
  /// The trajectories that have reached the end of the interval, in no order.
  TrajectoryTable arrived = {};
  /// The fields of each trajectory's `CandidateDraw` for the second candidate of the round.
  std::array<BatchColumn<float>, 3> second_draws = {};
  BatchColumn<i32> jumps = {};
  SqueezeMissTable misses = {};
  /// The indices of the trajectories whose candidates missed the squeeze.
  BatchColumn<u32> miss_indices = {};
  SqueezeMissBlock block = {};
};

}  // namespace tallywalk::kernels
