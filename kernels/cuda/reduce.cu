#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>
#include <thrust/transform.h>

#include "kernels/cuda/reduce.cuh"

namespace tallywalk::kernels {
namespace {

struct AddBlocks {
  const u32* partial;
  int blocks;
  u64 cells;

  __device__ Counter operator()(u64 cell, Counter total) const {
    for (int block = 0; block < blocks; ++block) {
      total += partial[block * cells + cell];
    }
    return total;
  }
};

struct ReadCell {
  const Counter* counts;

  __host__ __device__ CountedCell operator()(u64 cell) const { return {cell, counts[cell]}; }
};

struct IsCounted {
  __host__ __device__ bool operator()(CountedCell cell) const { return cell.count != 0; }
};

/// The allocator for Thrust's temporary memory.
struct Scratch {
  using value_type = char;
  GpuMemoryPool* pool;

  char* allocate(std::ptrdiff_t bytes) const { return static_cast<char*>(pool->allocate(bytes)); }
  void deallocate(char* memory, std::size_t bytes) const { pool->deallocate(memory, bytes); }
};

/// Runs `algorithm` with the stream's policy, and turns Thrust's errors into the library's.
template <class Algorithm>
auto on_stream(const GpuStream& stream, Algorithm algorithm) {
  // Thrust takes the thread's last error for the outcome of its own launches.
  discard_last_error();
  try {
    Scratch scratch{&stream.pool()};
    return algorithm(thrust::cuda::par(scratch).on(stream.get()));
  } catch (const thrust::system_error& error) {
    throw DeviceError(std::string("CUDA failed while reducing histograms: ") + error.what());
  }
}

}  // namespace

void add_block_histograms(const GpuStream& stream, const GpuArray<u32>& partial, int blocks,
                          GpuArray<Counter>& totals) {
  const thrust::counting_iterator<u64> cells(0);
  on_stream(stream, [&](auto policy) {
    return thrust::transform(policy, cells, cells + totals.size(), totals.data(), totals.data(),
                             AddBlocks{partial.data(), blocks, totals.size()});
  });
}

std::vector<CountedCell> take_counted_cells(const GpuStream& stream, GpuArray<Counter>& counts) {
  if (counts.size() == 0) {
    return {};
  }
  const auto first =
      thrust::make_transform_iterator(thrust::counting_iterator<u64>(0), ReadCell{counts.data()});
  const auto last = first + counts.size();
  GpuArray<CountedCell> counted(stream);
  counted.resize(on_stream(
      stream, [&](auto policy) { return thrust::count_if(policy, first, last, IsCounted{}); }));
  on_stream(stream, [&](auto policy) {
    return thrust::copy_if(policy, first, last, counted.data(), IsCounted{});
  });
  counts.zero();
  return counted.download(counted.size());
}

}  // namespace tallywalk::kernels
