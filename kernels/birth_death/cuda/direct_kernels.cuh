// The kernels of direct draws: one draws a batch's populations at several observations, and the
// other bins them.
#pragma once

#include "kernels/birth_death/binned_populations.hpp"
#include "kernels/birth_death/step/one_lane.hpp"
#include "kernels/cuda/reduce.cuh"

namespace tallywalk::kernels::one_lane {

constexpr u32 direct_threads = 256;
/// The lowest bins, where a narrow law has all its mass, are counted in shared memory first.
constexpr u32 shared_bins = 8192;

/// The bits of the highest population, and the complement of those of the lowest. Doubles that are
/// not negative have the order of their bits, so both are maxima that begin at 0.
struct Extremes {
  Counter highest;
  Counter not_lowest;
};

/// A batch at the observations from `begin` up to `end`.
struct DirectBatch {
  u64 first;
  u32 count;
  u32 begin;
  u32 end;
  /// This has a row of `count` populations for each of those observations.
  double* states;
  /// The populations at the observation before `begin`, which may be a row of `states`.
  const double* before;
};

/// Where one observation's populations are counted: the `PopulationSum`s at `offset`, then `size`
/// bins.
struct BinLayout {
  u64 offset;
  i64 first_bin;
  u32 size;
  int shift;
};

template <class Combine>
__device__ Counter over_warp(Counter value, Combine combine) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  }
  return value;
}

/// Raises `most` to the largest `value` of the warp. Few warps have a new maximum to write.
__device__ inline void raise_to(Counter& most, Counter value) {
  value = over_warp(value, [](Counter a, Counter b) { return max(a, b); });
  if (threadIdx.x % 32 == 0 && value > static_cast<volatile Counter&>(most)) {
    atomicMax(&most, value);
  }
}

/// Each thread takes one trajectory through the batch's observations. `extremes` has an entry for
/// every observation of the study.
__global__ void __launch_bounds__(direct_threads)
    direct_kernel(const __grid_constant__ DirectPlan plan, const DirectBatch batch,
                  Extremes* extremes) {
  const u32 k = blockIdx.x * direct_threads + threadIdx.x;
  const bool used = k < batch.count;
  const u32 number = static_cast<u32>(batch.first + k);
  const u32 high = batch.first >> 32;
  double state = 0;
  if (used) {
    state = batch.begin == 0 ? starts_of<OneLane>(plan.start, number, high).value : batch.before[k];
  }
  for (u32 observation = batch.begin; observation < batch.end; ++observation) {
    if (used && state <= largest_population) {
      state = draw_population<OneLane>(plan, observation, number, high, state).value;
      batch.states[u64{observation - batch.begin} * batch.count + k] = state;
    }
    const Counter bits = __double_as_longlong(fabs(state));
    raise_to(extremes[observation].highest, used ? bits : 0);
    raise_to(extremes[observation].not_lowest, used ? ~bits : 0);
  }
}

/// Adds the terms of one population to a thread's sums.
__device__ inline void add_terms(double population, StopStates stops,
                                 Counter (&sums)[PopulationSum::count]) {
  const auto n = static_cast<Counter>(population);
  const auto add_halves = [&](int low, Counter term) {
    sums[low] += term & 0xFFFFFFFF;
    sums[low + 1] += term >> 32;
  };
  add_halves(PopulationSum::state, n);
  add_halves(PopulationSum::square_low, n * n);
  add_halves(PopulationSum::square_high, __umul64hi(n, n));
  sums[PopulationSum::at_zero] += n == 0 ? 1 : 0;
  sums[PopulationSum::at_first_stop] += population == stops.first ? 1 : 0;
  sums[PopulationSum::at_second_stop] += population == stops.second ? 1 : 0;
}

/// The blocks with one `blockIdx.y` count one row of the batch, by that entry of `layouts`.
__global__ void __launch_bounds__(direct_threads)
    bin_kernel(const DirectBatch batch, StopStates stops, const BinLayout* layouts,
               Counter* words) {
  __shared__ u32 near[shared_bins];
  const BinLayout layout = layouts[blockIdx.y];
  const u32 near_size = min(layout.size, shared_bins);
  for (u32 bin = threadIdx.x; bin < near_size; bin += direct_threads) {
    near[bin] = 0;
  }
  __syncthreads();
  const double* states = batch.states + u64{blockIdx.y} * batch.count;
  Counter* bins = words + layout.offset + PopulationSum::count;
  Counter sums[PopulationSum::count] = {};
  for (u32 k = blockIdx.x * direct_threads + threadIdx.x; k < batch.count;
       k += gridDim.x * direct_threads) {
    add_terms(states[k], stops, sums);
    const u32 bin = (static_cast<i64>(states[k]) >> layout.shift) - layout.first_bin;
    if (bin < shared_bins) {
      atomicAdd(near + bin, 1U);
    } else {
      atomicAdd(bins + bin, Counter{1});
    }
  }
  __syncthreads();
  for (u32 bin = threadIdx.x; bin < near_size; bin += direct_threads) {
    if (near[bin] > 0) {
      atomicAdd(bins + bin, Counter{near[bin]});
    }
  }
  TALLYWALK_UNROLL
  for (int place = 0; place < PopulationSum::count; ++place) {
    const Counter sum = over_warp(sums[place], [](Counter a, Counter b) { return a + b; });
    if (threadIdx.x % 32 == 0 && sum > 0) {
      atomicAdd(words + layout.offset + place, sum);
    }
  }
}

}  // namespace tallywalk::kernels::one_lane
