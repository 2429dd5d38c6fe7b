// Reductions of histograms on the device. Thrust is slow to compile, so reduce.cu alone includes
// it.
#pragma once

#include "kernels/cuda/runtime.cuh"
#include "kernels/lanes/types.hpp"

namespace tallywalk::kernels {

/// The type that CUDA's 64-bit atomicAdd takes.
using Counter = unsigned long long;

/// Adds to `totals` the histograms that `blocks` blocks left one after another in `partial`.
void add_block_histograms(const GpuStream& stream, const GpuArray<u32>& partial, int blocks,
                          GpuArray<Counter>& totals);

struct CountedCell {
  u64 cell;
  u64 count;
};

/// Returns the cells of `counts` that are not 0, in order, and sets them to 0.
std::vector<CountedCell> take_counted_cells(const GpuStream& stream, GpuArray<Counter>& counts);

}  // namespace tallywalk::kernels
