// How a GPU counts the visits of finite chains.
#pragma once

#include "kernels/cuda/reduce.cuh"
#include "kernels/finite_chain/step/one_lane.hpp"

namespace tallywalk::kernels::one_lane {

/// This describes a histogram by state. A block counts the `size` states from `first` on in shared
/// memory.
struct StateCounts {
  Counter* totals;
  u32 first;
  u32 size;
};

/// All threads of a block construct and flush this together. It takes under 2^32 visits.
class BlockCounts {
 public:
  __device__ explicit BlockCounts(StateCounts counts) : counts_(counts) {
    for (u32 k = threadIdx.x; k < counts_.size; k += blockDim.x) {
      shared()[k] = 0;
    }
    __syncthreads();
  }

  __device__ __forceinline__ void add(u32 state, u32 visits) const {
    if (state - counts_.first < counts_.size) {
      atomicAdd(shared() + (state - counts_.first), visits);
    } else {
      atomicAdd(counts_.totals + state, Counter{visits});
    }
  }

  /// Counts a visit, where shared memory has all the states.
  __device__ __forceinline__ void add_shared(u32 state) const { atomicAdd(shared() + state, 1); }

  __device__ void flush() const {
    __syncthreads();
    for (u32 k = threadIdx.x; k < counts_.size; k += blockDim.x) {
      if (shared()[k] != 0) {
        atomicAdd(counts_.totals + counts_.first + k, Counter{shared()[k]});
      }
    }
  }

 private:
  static __device__ __forceinline__ u32* shared() {
    extern __shared__ u32 shared_counts[];
    return shared_counts;
  }

  StateCounts counts_;
};

__device__ __forceinline__ u64 score_of(const ChainPlan& plan, u32 state) {
  return plan.scores != nullptr ? plan.scores[state] : state;
}

// These are four ways to count one chain's visits. `finish` returns its score.

struct UncountedVisits {
  __device__ void add(const ChainPlan&, const BlockCounts&, u32) {}
  __device__ void end_block(u32) {}
  __device__ u64 finish(const ChainPlan&, const BlockCounts&) { return 0; }
};

/// This counts evenly spaced states that all fit in shared memory.
struct SharedVisits {
  u32 score = 0;

  __device__ void add(const ChainPlan&, const BlockCounts& counts, u32 state) {
    counts.add_shared(state);
    score += state;
  }
  __device__ void end_block(u32) {}
  __device__ u64 finish(const ChainPlan&, const BlockCounts&) { return score; }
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

/// This counts up to eight states in registers: four bits each for a block, a byte for 16 blocks,
/// then a word.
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

}  // namespace tallywalk::kernels::one_lane
