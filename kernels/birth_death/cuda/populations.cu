#include <bit>

#include "kernels/birth_death/cuda/populations.cuh"
#include "kernels/birth_death/step/one_lane.hpp"

namespace tallywalk::kernels {
namespace {

constexpr u64 most_trajectories = 1 << 22;
/// Populations are counted on the device if they span at most this many states a trajectory.
constexpr u64 counters_per_trajectory = 4;
/// The memory for one trajectory: its population, its suspended state, its counters and their list.
constexpr u64 bytes_per_trajectory = 96;
constexpr u32 shared_counters = 4096;

__global__ void start_kernel(BatchStart start, u64 first, u32 count, double* states) {
  for (u32 k = blockIdx.x * blockDim.x + threadIdx.x; k < count; k += gridDim.x * blockDim.x) {
    states[k] = one_lane::draw_start_state<OneLane>(start.law, start.states, start.key,
                                                    static_cast<u32>(first + k), first >> 32)
                    .value;
  }
}

/// Finds the highest state and the complement of the lowest, by their bits, which are in the same
/// order. Both begin at 0.
__global__ void extremes_kernel(const double* states, u32 count, Counter* extremes) {
  Counter highest = 0;
  Counter not_lowest = 0;
  for (u32 k = blockIdx.x * blockDim.x + threadIdx.x; k < count; k += gridDim.x * blockDim.x) {
    const Counter bits = __double_as_longlong(states[k]);
    highest = max(highest, bits);
    not_lowest = max(not_lowest, ~bits);
  }
  for (int distance = warpSize / 2; distance > 0; distance /= 2) {
    highest = max(highest, __shfl_down_sync(~0U, highest, distance));
    not_lowest = max(not_lowest, __shfl_down_sync(~0U, not_lowest, distance));
  }
  if (threadIdx.x % warpSize == 0) {
    atomicMax(extremes, highest);
    atomicMax(extremes + 1, not_lowest);
  }
}

/// The lowest states, where a narrow law has all its mass, are counted in shared memory first.
__global__ void count_kernel(const double* states, u32 count, double lowest, Counter* counters) {
  __shared__ u32 near[shared_counters];
  for (u32 cell = threadIdx.x; cell < shared_counters; cell += blockDim.x) {
    near[cell] = 0;
  }
  __syncthreads();
  for (u32 k = blockIdx.x * blockDim.x + threadIdx.x; k < count; k += gridDim.x * blockDim.x) {
    if (const auto cell = static_cast<u32>(states[k] - lowest); cell < shared_counters) {
      atomicAdd(near + cell, 1U);
    } else {
      atomicAdd(counters + cell, Counter{1});
    }
  }
  __syncthreads();
  for (u32 cell = threadIdx.x; cell < shared_counters; cell += blockDim.x) {
    if (near[cell] > 0) {
      atomicAdd(counters + cell, Counter{near[cell]});
    }
  }
}

}  // namespace

GpuPopulations::GpuPopulations(int device, const BatchStart& start)
    : stream_(device),
      start_(start),
      capacity_(std::clamp<u64>(stream_.free_bytes() / 4 / bytes_per_trajectory, batch_threads,
                                most_trajectories)) {
  const u32 resident = 4 * batch_threads * stream_.attribute(cudaDevAttrMultiProcessorCount);
  width_ = std::min(capacity_, resident);
  cuts_.upload({start.law.cuts, static_cast<std::size_t>(start.law.size - 1)});
  start_states_.upload({start.states, static_cast<std::size_t>(start.law.size)});
  start_.law.cuts = cuts_.data();
  start_.states = start_states_.data();
  extremes_.resize(2);
}

void GpuPopulations::begin(u64 first, u32 count) {
  first_ = static_cast<u32>(first);
  states_.resize(count);
  stream_.launch(start_kernel, {blocks(), batch_threads}, start_, first, count, states());
}

std::span<const CountedState> GpuPopulations::count_states() {
  extremes_.zero();
  stream_.launch(extremes_kernel, {blocks(), batch_threads}, states(), size(), extremes_.data());
  const std::vector<Counter> extremes = extremes_.download(2);
  const auto lowest = std::bit_cast<double>(~extremes[1]);
  const double span = std::bit_cast<double>(extremes[0]) - lowest + 1;

  list_.clear();
  if (span <= static_cast<double>(counters_per_trajectory * size())) {
    counters_.resize(static_cast<std::size_t>(span));
    counters_.zero();
    stream_.launch(count_kernel, {blocks(), batch_threads}, states(), size(), lowest,
                   counters_.data());
    for (const auto [cell, count] : take_counted_cells(stream_, counters_)) {
      list_.push_back({lowest + static_cast<double>(cell), count});
    }
  } else {
    for (const double state : states_.download(size())) {
      list_.push_back({state, 1});
    }
  }
  return list_;
}

}  // namespace tallywalk::kernels
