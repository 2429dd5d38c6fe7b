// Batches on one CPU thread, with the widest vectors that it has.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "kernels/birth_death/batch.hpp"

namespace tallywalk::kernels {

struct Program;

/// The number of trajectories in a batch, which is small enough to stay in the first-level cache.
inline constexpr u32 cpu_batch = 512;

/// One value for each trajectory, with room for a last vector that is not full.
template <class T>
using BatchColumn = std::array<T, cpu_batch + 64>;

/// Draws the starts of a batch, and fills its last vector with valid starts.
void draw_starts_on_cpu(const BatchStart& start, u64 first, u32 count, BatchColumn<double>& states);

/// Lists the first `count` states in `list`.
inline std::span<const CountedState> list_states(const BatchColumn<double>& states, u32 count,
                                                 BatchColumn<CountedState>& list) {
  std::ranges::transform(std::span(states).first(count), list.begin(),
                         [](double state) { return CountedState{state, 1}; });
  return std::span(list).first(count);
}

std::unique_ptr<DirectBatch> make_cpu_direct_batch(const BatchStart& start);

/// `rates` takes n and t, and gives birth and death. The batch refers to it.
std::unique_ptr<ThinningBatch> make_cpu_thinning_batch(const BatchStart& start,
                                                       const Program& rates);

}  // namespace tallywalk::kernels
