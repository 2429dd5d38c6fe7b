// A batch of the CPU's thinning, field by field, as lanes load and store it.
#pragma once

#include <optional>

#include "kernels/birth_death/cpu/launchers.hpp"
#include "kernels/birth_death/cpu/observations.hpp"
#include "kernels/program/program.hpp"

namespace tallywalk::kernels {

/// Entries past the last trajectory hold stale values, but always a piece that the table has.
using TrajectoryTable = ThinnedFields<BatchColumn<double>, BatchColumn<u32>, BatchColumn<i32>>;

template <class A, class B, class Visit>
TALLYWALK_INLINE void for_each_field(A& a, B& b, Visit visit) {
  visit(a.state, b.state);
  visit(a.time, b.time);
  visit(a.due, b.due);
  visit(a.number, b.number);
  visit(a.round, b.round);
  visit(a.events, b.events);
  visit(a.piece, b.piece);
  visit(a.observation, b.observation);
}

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
  void append(const ThinnedState& trajectory) {
    for_each_field(trajectory, active, [&](auto one, auto& all) { all[active_count] = one; });
    ++active_count;
  }

  /// Returns trajectory k, and moves the last one into its place.
  ThinnedState remove(u32 k) {
    ThinnedState trajectory;
    const u32 last = --active_count;
    for_each_field(trajectory, active, [&](auto& one, auto& all) {
      one = all[k];
      all[k] = all[last];
    });
    return trajectory;
  }

  const Program& rates;
  int rounds_per_call;
  Interpreter interpreter = {};
  /// The state and time of an invalid rate, once one has been found.
  std::optional<ThinnedState> invalid = {};
  u32 active_count = 0;
  u32 miss_count = 0;
  u32 listed = 0;
  alignas(64) TrajectoryTable active = {};
  /// The fields of each trajectory's `CandidateDraw` for the second candidate of the round.
  std::array<BatchColumn<float>, 3> second_draws = {};
  BatchColumn<i32> jumps = {};
  SqueezeMissTable misses = {};
  /// The indices of the `miss_count` trajectories whose candidates missed the squeeze.
  BatchColumn<u32> miss_indices = {};
  /// The indices, in order, of the `listed` trajectories that a pass leaves to scalar code.
  BatchColumn<u32> indices = {};
  SqueezeMissBlock block = {};
};

}  // namespace tallywalk::kernels
