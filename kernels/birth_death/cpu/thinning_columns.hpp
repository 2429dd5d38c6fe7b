// A batch of the CPU's thinning, field by field, as lanes load and store it.
#pragma once

#include "kernels/birth_death/cpu/batches.hpp"
#include "kernels/program/program.hpp"

namespace tallywalk::kernels {

/// Places past the last walker hold stale values, but always a piece that the table has.
using TrajectoryTable = ThinnedFields<BatchColumn<double>, BatchColumn<u32>, BatchColumn<i32>>;

/// Each walker's latest question, whether or not it needs an answer.
struct SqueezeMissTable {
  BatchColumn<double> time;
  BatchColumn<float> birth_level;
  BatchColumn<float> death_level;
  BatchColumn<float> least;
};

/// Questions that do, side by side.
struct SqueezeMissBlock {
  /// The states, then the times.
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
  /// All the walkers of an interval begin together, so they are in the same round.
  u32 round = 0;
  u32 walking_count = 0;
  u32 arrived_count = 0;
  alignas(64) TrajectoryTable walking = {};
  /// Those at the end of the interval, in no order.
  TrajectoryTable arrived = {};
  /// The fields of each trajectory's `CandidateDraw` for the second candidate of the round.
  std::array<BatchColumn<float>, 3> second_draws = {};
  BatchColumn<i32> jumps = {};
  SqueezeMissTable misses = {};
  /// The places of the walkers that need an answer.
  BatchColumn<u32> askers = {};
  SqueezeMissBlock block = {};
};

}  // namespace tallywalk::kernels
