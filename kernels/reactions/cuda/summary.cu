#include "kernels/reactions/cuda/summary.cuh"
#include "tallywalk/law.hpp"

namespace tallywalk::kernels {
namespace {

constexpr u32 summary_threads = 128;
/// A block takes this many values of one cell.
constexpr u32 values_a_block = 1 << 15;
constexpr u32 shared_bins = 4096;

struct BatchValues {
  const double* values;
  u64 first;
  u32 count;
  u32 blocks_a_cell;

  __device__ u64 cell() const { return blockIdx.x / blocks_a_cell; }

  /// Calls `visit(number, value)` for this thread's share of its block's values.
  template <class Visit>
  __device__ void for_each(Visit visit) const {
    const u32 begin = blockIdx.x % blocks_a_cell * values_a_block;
    const u32 end = min(count, begin + values_a_block);
    for (u32 k = begin + threadIdx.x; k < end; k += blockDim.x) {
      visit(first + k, values[cell() * count + k]);
    }
  }
};

__device__ void add_atomically(u64* to, u64 amount) {
  if (amount != 0) {
    atomicAdd(reinterpret_cast<unsigned long long*>(to), amount);
  }
}

__device__ void raise_atomically(u64* to, u64 value) {
  if (value != 0) {
    atomicMax(reinterpret_cast<unsigned long long*>(to), value);
  }
}

__device__ void merge_atomically(CellSummary& to, const CellSummary& from) {
#pragma unroll
  for (int k = 0; k < ValueSums::size; ++k) {
    add_atomically(&to.sums.words[k], from.sums.words[k]);
  }
  for (int k = 0; k < histogram_kinds; ++k) {
    raise_atomically(&to.not_low[k], from.not_low[k]);
    raise_atomically(&to.end[k], from.end[k]);
  }
}

__global__ void sum_values(BatchValues batch, CellSummary* summaries, u64* checksums) {
  __shared__ CellSummary of_block;
  __shared__ u64 block_checksums[checksum_count];
  if (threadIdx.x == 0) {
    of_block = {};
  }
  if (threadIdx.x < checksum_count) {
    block_checksums[threadIdx.x] = 0;
  }
  __syncthreads();
  // The sums of other values than small counts are indexed at run time, in local memory.
  CellSummary own = {};
  CellSummary others = {};
  batch.for_each([&](u64 number, double value) {
    if (number < checksummed_trajectories) {
      add_atomically(&block_checksums[64 - __clzll(static_cast<long long>(number))],
                     checksum_term(batch.cell(), value));
    }
    if (!is_finite_value(value)) {
      return;
    }
    if (is_small_count(value)) {
      add_small_count(own.sums, static_cast<u32>(value), 1);
    } else {
      add_value(others.sums, value, 1);
    }
    for (int k = 0; k < histogram_kinds; ++k) {
      if (const i64 state = histogram_state(k, value); state >= 0) {
        own.not_low[k] = max(own.not_low[k], ~static_cast<u64>(state));
        own.end[k] = max(own.end[k], static_cast<u64>(state) + 1);
      }
    }
  });
  merge_atomically(of_block, own);
  merge_atomically(of_block, others);
  __syncthreads();
  if (threadIdx.x == 0) {
    merge_atomically(summaries[batch.cell()], of_block);
  }
  if (threadIdx.x < checksum_count) {
    add_atomically(&checksums[threadIdx.x], block_checksums[threadIdx.x]);
  }
}

/// A histogram that fits is counted in shared memory first.
__global__ void bin_values(BatchValues batch, const BinLayout* layouts, u32* bins) {
  __shared__ u32 of_block[shared_bins];
  for (int histogram = 0; histogram < histogram_kinds; ++histogram) {
    const BinLayout layout = layouts[batch.cell() * histogram_kinds + histogram];
    if (layout.size == 0) {
      continue;
    }
    const u32 shared = layout.size <= shared_bins ? layout.size : 0;
    for (u32 k = threadIdx.x; k < shared; k += blockDim.x) {
      of_block[k] = 0;
    }
    __syncthreads();
    u32* const counts = shared > 0 ? of_block : bins + layout.offset;
    batch.for_each([&](u64 /*number*/, double value) {
      if (const i64 state = is_finite_value(value) ? histogram_state(histogram, value) : -1;
          state >= 0) {
        atomicAdd(&counts[(state >> layout.shift) - layout.first_bin], 1U);
      }
    });
    __syncthreads();
    for (u32 k = threadIdx.x; k < shared; k += blockDim.x) {
      if (of_block[k] != 0) {
        atomicAdd(&bins[layout.offset + k], of_block[k]);
      }
    }
    __syncthreads();
  }
}

BinLayout layout_of(const CellSummary& summary, int histogram, std::size_t most_bins, u64 offset) {
  if (most_bins == 0 || summary.end[histogram] == 0) {
    return {offset, 0, 0, 0};
  }
  const auto low = static_cast<i64>(~summary.not_low[histogram]);
  const auto high = static_cast<i64>(summary.end[histogram] - 1);
  const int shift = std::countr_zero<u64>(law_width(low, high, most_bins));
  return {offset, low >> shift, static_cast<u32>((high >> shift) - (low >> shift) + 1), shift};
}

}  // namespace

void BatchSummary::reduce(const double* values, std::size_t cells, u64 first, u32 count,
                          ReactionSink& sink) {
  const BatchValues batch = {values, first, count, (count + values_a_block - 1) / values_a_block};
  const LaunchShape shape = {static_cast<u32>(cells * batch.blocks_a_cell), summary_threads};
  summaries_.resize(cells);
  summaries_.zero();
  checksums_.resize(checksum_count);
  checksums_.zero();
  stream_.launch(sum_values, shape, batch, summaries_.data(), checksums_.data());
  const std::vector<CellSummary> summaries = summaries_.download(cells);
  sink.add_checksums(checksums_.download(checksum_count));

  std::vector<BinLayout> layouts;
  u64 total = 0;
  for (std::size_t cell = 0; cell < cells; ++cell) {
    sink.add_sums(cell, summaries[cell].sums);
    for (int k = 0; k < histogram_kinds; ++k) {
      layouts.push_back(layout_of(summaries[cell], k, sink.most_bins(cell, k), total));
      total += layouts.back().size;
    }
  }
  layouts_.upload(layouts);
  bins_.resize(total);
  bins_.zero();
  stream_.launch(bin_values, shape, batch, layouts_.data(), bins_.data());
  const std::vector<u32> bins = bins_.download(total);
  for (std::size_t k = 0; k < layouts.size(); ++k) {
    const std::size_t cell = k / histogram_kinds;
    const auto histogram = static_cast<int>(k % histogram_kinds);
    if (const BinLayout& layout = layouts[k]; layout.size > 0) {
      sink.add_bins(cell, histogram,
                    {static_cast<i64>(~summaries[cell].not_low[histogram]),
                     static_cast<i64>(summaries[cell].end[histogram] - 1), layout.shift,
                     std::span(bins).subspan(layout.offset, layout.size)});
    }
  }
}

}  // namespace tallywalk::kernels
