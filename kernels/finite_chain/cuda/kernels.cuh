// The kernels of finite chains. A thread takes one chain at a time through a segment of steps, and
// the states wait in global memory between segments.
#pragma once

#include "kernels/finite_chain/cuda/visits.cuh"
#include "kernels/finite_chain/launcher.hpp"

namespace tallywalk::kernels::one_lane {

constexpr int chain_threads = 256;

/// A batch is the chains of one call of `run`.
struct ChainBatch {
  u64 first;
  u32 count;
  u32* states;
  u64* scores;
};

/// The sums are `moves`, then the sum of the scores, then that of their squares in three parts of
/// 32 bits.
constexpr int chain_sums = 5;

__device__ inline u32 first_item() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline u32 item_stride() {
  return gridDim.x * blockDim.x;
}

/// All threads of a warp call this together.
__device__ inline void add_warp_sum(Counter* total, Counter value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_down_sync(~0U, value, distance);
  }
  if (threadIdx.x % 32 == 0) {
    atomicAdd(total, value);
  }
}

struct ChainLaunch {
  ChainPlan plan;
  ChainBatch batch;
  /// The segment of steps does not pass a multiple of 2^32.
  u64 first_step;
  u32 steps;
  StateCounts visits;
  Counter* sums;
};

/// Takes one chain through the segment, a Philox block at a time.
template <ChainStep Step, int DrawBits, class Visits>
class ChainWalk {
 public:
  __device__ ChainWalk(const ChainLaunch& launch, const BlockCounts& counts, u32 item)
      : launch_(launch),
        counts_(counts),
        item_(item),
        chains_(launch.plan, launch.batch.states[item]) {}

  /// Returns how often the state changed. `warp` has a bit for each thread that calls this.
  __device__ __forceinline__ u32 run(u32 warp) {
    const u32 begin = launch_.first_step % block_steps;
    const u32 end = begin + launch_.steps;
    for (u32 b = 0; b * block_steps < end; ++b) {
      // Nearly all blocks are whole and need no residual draw. The threads with one that does must
      // rejoin the others, or the warp would run in parts from there on.
      const Block<OneLane> block = draw_block(b);
      if ((b > 0 || begin == 0) && b < end / block_steps && !may_refine(block)) {
        take_steps<false>(block, b, 0, block_steps);
      } else {
        take_steps<true>(block, b, b == 0 ? begin : 0, end - b * block_steps);
      }
      __syncwarp(warp);
    }
    launch_.batch.states[item_] = chains_.state.value;
    launch_.batch.scores[item_] += visits_.finish(launch_.plan, counts_);
    return moves_;
  }

 private:
  using Chains = typename ChainsFor<OneLane, Step>::Type;
  static constexpr u32 draws = draws_per_step(Step);
  static constexpr u32 block_steps = 128 / DrawBits / draws;

  __device__ u64 chain() const { return launch_.batch.first + item_; }
  __device__ u64 first_block() const { return launch_.first_step / block_steps; }

  __device__ __forceinline__ Block<OneLane> draw_block(u32 b) const {
    return philox<OneLane>(
        {{static_cast<u32>(first_block()) + b, static_cast<u32>(first_block() >> 32),
          static_cast<u32>(chain()), static_cast<u32>(launch_.batch.first >> 32)}},
        launch_.plan.key);
  }

  __device__ __forceinline__ bool may_refine(const Block<OneLane>& block) const {
    u32 least = ~0U;
    TALLYWALK_UNROLL
    for (u32 k = 0; k < block_steps; ++k) {
      least = min(least, chain_draw(block, DrawBits, k).value);
    }
    return Chains::may_refine(launch_.plan, least);
  }

  template <bool MayRefine>
  __device__ __forceinline__ void take_steps(const Block<OneLane>& block, u32 b, u32 from, u32 to) {
    TALLYWALK_UNROLL
    for (u32 k = 0; k < block_steps; ++k) {
      if (k >= from && k < to) {
        const Lane<u32> words[] = {chain_draw(block, DrawBits, k * draws),
                                   chain_draw(block, DrawBits, k * draws + draws - 1)};
        const u32 before = chains_.state.value;
        chains_.template step<MayRefine>(launch_.plan, words,
                                         {chain(), (first_block() + b) * block_steps + k});
        moves_ += chains_.state.value != before ? 1 : 0;
        visits_.add(launch_.plan, counts_, chains_.state.value);
      }
    }
    visits_.end_block(b);
  }

  const ChainLaunch& launch_;
  const BlockCounts& counts_;
  u32 item_;
  Chains chains_;
  Visits visits_;
  u32 moves_ = 0;
};

template <ChainStep Step, int DrawBits, class Visits>
__global__ __launch_bounds__(chain_threads, 4) void walk_chains_kernel(const ChainLaunch launch) {
  const BlockCounts counts(launch.visits);
  u32 moves = 0;
  for (u32 item = first_item(); item < launch.batch.count; item += item_stride()) {
    const u32 left_for_warp = launch.batch.count - (item - threadIdx.x % 32);
    const u32 warp = left_for_warp < 32 ? (1U << left_for_warp) - 1 : ~0U;
    moves += ChainWalk<Step, DrawBits, Visits>(launch, counts, item).run(warp);
  }
  if constexpr (!is_same<Visits, UncountedVisits>) {
    counts.flush();
    add_warp_sum(launch.sums, launch.plan.counts_moves ? moves : 0);
  }
}

static __global__ void start_chains_kernel(const ChainPlan plan, const ChainBatch batch) {
  for (u32 item = first_item(); item < batch.count; item += item_stride()) {
    batch.states[item] =
        start_chains<OneLane>(plan, static_cast<u32>(batch.first) + item, batch.first >> 32).value;
    batch.scores[item] = 0;
  }
}

static __global__ void count_states_kernel(const ChainBatch batch, const StateCounts histogram) {
  const BlockCounts counts(histogram);
  for (u32 item = first_item(); item < batch.count; item += item_stride()) {
    counts.add(batch.states[item], 1);
  }
  counts.flush();
}

static __global__ void add_scores_kernel(const ChainBatch batch, int shift, Counter* sums) {
  u64 sum = 0;
  u128 squares = 0;
  for (u32 item = first_item(); item < batch.count; item += item_stride()) {
    const u64 score = batch.scores[item] >> shift;
    sum += score;
    squares += u128{score} * score;
  }
  add_warp_sum(sums + 1, sum);
  add_warp_sum(sums + 2, static_cast<u32>(squares));
  add_warp_sum(sums + 3, static_cast<u32>(squares >> 32));
  add_warp_sum(sums + 4, static_cast<u64>(squares >> 64));
}

}  // namespace tallywalk::kernels::one_lane
