// The kernels of finite chains. A thread takes one chain at a time through a stretch of steps, and
// the states wait in global memory between stretches.
#pragma once

#include "kernels/chain_runner.hpp"
#include "kernels/cuda/reduce.cuh"
#include "kernels/steps/one_lane.hpp"

namespace tallywalk::kernels::one_lane {

constexpr int chain_threads = 256;

/// The chains of one call of `run`.
struct ChainBatch {
  u64 first;
  u32 count;
  u32* states;
  u64* scores;
};

/// A histogram by state. A block counts the `size` states from `first` on in shared memory.
struct StateCounts {
  Counter* totals;
  u32 first;
  u32 size;
};

/// `moves`, then the sum of the scores, then that of their squares in three parts of 32 bits.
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

/// All threads of a block construct and flush this together. It takes under 2^32 visits.
class BlockCounts {
 public:
  __device__ explicit BlockCounts(StateCounts counts) : counts_(counts) {
    for (u32 k = threadIdx.x; k < counts_.size; k += blockDim.x) {
      near()[k] = 0;
    }
    __syncthreads();
  }

  __device__ __forceinline__ void add(u32 state, u32 visits) const {
    if (state - counts_.first < counts_.size) {
      atomicAdd(near() + (state - counts_.first), visits);
    } else {
      atomicAdd(counts_.totals + state, Counter{visits});
    }
  }

  __device__ void flush() const {
    __syncthreads();
    for (u32 k = threadIdx.x; k < counts_.size; k += blockDim.x) {
      if (near()[k] != 0) {
        atomicAdd(counts_.totals + counts_.first + k, Counter{near()[k]});
      }
    }
  }

 private:
  static __device__ __forceinline__ u32* near() {
    extern __shared__ u32 near_counts[];
    return near_counts;
  }

  StateCounts counts_;
};

__device__ __forceinline__ u64 score_of(const ChainPlan& plan, u32 state) {
  return plan.scores != nullptr ? plan.scores[state] : state;
}

// Three ways to count one chain's visits. `finish` returns its score.

struct UncountedVisits {
  __device__ void add(const ChainPlan&, const BlockCounts&, u32) {}
  __device__ void end_block(u32) {}
  __device__ u64 finish(const ChainPlan&, const BlockCounts&) { return 0; }
};

struct ScatteredVisits {
  u64 score = 0;

  __device__ void add(const ChainPlan& plan, const BlockCounts& counts, u32 state) {
    counts.add(state, 1);
    score += score_of(plan, state);
  }
  __device__ void end_block(u32) {}
  __device__ u64 finish(const ChainPlan&, const BlockCounts&) { return score; }
};

/// Up to eight states, in registers: four bits each for a block, a byte for 16 blocks, then a word.
struct PackedVisits {
  static constexpr u32 most_states = 8;
  u32 nibbles = 0;
  u32 bytes[2] = {};
  u32 words[most_states] = {};

  __device__ void add(const ChainPlan&, const BlockCounts&, u32 state) {
    nibbles += 1U << 4 * state;
  }

  __device__ void end_block(u32 block) {
    bytes[0] += nibbles & 0x0F0F0F0F;
    bytes[1] += nibbles >> 4 & 0x0F0F0F0F;
    nibbles = 0;
    if (block % 16 == 15) {
      widen();
    }
  }

  __device__ void widen() {
    TALLYWALK_UNROLL
    for (u32 state = 0; state < most_states; ++state) {
      words[state] += bytes[state % 2] >> 8 * (state / 2) & 0xFF;
    }
    bytes[0] = bytes[1] = 0;
  }

  __device__ u64 finish(const ChainPlan& plan, const BlockCounts& counts) {
    widen();
    u64 score = 0;
    TALLYWALK_UNROLL
    for (u32 state = 0; state < most_states; ++state) {
      if (words[state] != 0) {
        counts.add(state, words[state]);
        score += words[state] * score_of(plan, state);
      }
    }
    return score;
  }
};

struct ChainLaunch {
  ChainPlan plan;
  ChainBatch batch;
  /// The stretch, which does not pass a multiple of 2^32.
  u64 first_step;
  u32 steps;
  StateCounts visits;
  Counter* sums;
};

/// Takes one chain through the stretch, and returns how often its state changed.
template <ChainStep Step, int DrawBits, class Visits>
__device__ __forceinline__ u32 walk_chain(const ChainLaunch& launch, const BlockCounts& counts,
                                          u32 item) {
  constexpr u32 block_steps = 128 / DrawBits / draws_per_step(Step);
  const ChainPlan& plan = launch.plan;
  const u64 chain = launch.batch.first + item;
  const u64 first_block = launch.first_step / block_steps;
  const u32 begin = launch.first_step % block_steps;
  const u32 end = begin + launch.steps;
  typename ChainsFor<OneLane, Step>::Type chains(plan, launch.batch.states[item]);
  Visits visits;
  u32 moves = 0;
  for (u32 b = 0; b * block_steps < end; ++b) {
    const Block<OneLane> block =
        philox<OneLane>({{static_cast<u32>(first_block) + b, static_cast<u32>(first_block >> 32),
                          static_cast<u32>(chain), static_cast<u32>(chain >> 32)}},
                        plan.key);
    const auto take_steps = [&](u32 from, u32 to) {
      TALLYWALK_UNROLL
      for (u32 k = 0; k < block_steps; ++k) {
        if (k >= from && k < to) {
          const Lane<u32> draws[] = {
              chain_draw(block, DrawBits, k * draws_per_step(Step)),
              chain_draw(block, DrawBits, (k + 1) * draws_per_step(Step) - 1)};
          const u32 before = chains.state.value;
          chains.step(plan, draws, {chain, (first_block + b) * block_steps + k});
          moves += chains.state.value != before ? 1 : 0;
          visits.add(plan, counts, chains.state.value);
        }
      }
    };
    // A whole block, which is the rule, is compiled without the tests.
    if (b > 0 && (b + 1) * block_steps <= end) {
      take_steps(0, block_steps);
    } else {
      take_steps(b == 0 ? begin : 0, end - b * block_steps);
    }
    visits.end_block(b);
  }
  launch.batch.states[item] = chains.state.value;
  launch.batch.scores[item] += visits.finish(plan, counts);
  return moves;
}

template <ChainStep Step, int DrawBits, class Visits>
__global__ __launch_bounds__(chain_threads, 4) void walk_chains_kernel(const ChainLaunch launch) {
  const BlockCounts counts(launch.visits);
  u32 moves = 0;
  for (u32 item = first_item(); item < launch.batch.count; item += item_stride()) {
    moves += walk_chain<Step, DrawBits, Visits>(launch, counts, item);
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

static __global__ void count_places_kernel(const ChainBatch batch, const StateCounts places) {
  const BlockCounts counts(places);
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
