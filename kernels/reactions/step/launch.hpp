// The arguments of the kernel for reaction networks.
#pragma once

#include "../../lanes/formula_data.hpp"
#include "parameters.hpp"

namespace tallywalk::kernels {

inline constexpr u32 reaction_threads = 128;
/// A network is unrolled if its reactions and twice its species come to no more than this. A larger
/// one keeps its arrays in local memory.
inline constexpr int most_unrolled_entries = 256;

/// What the threads of a batch share. It is cleared at the start of the batch.
struct ReactionProgress {
  ReactionError error;
  u32 failed_number;
  unsigned long long events;
  /// The number of trajectories that threads have asked for, and of those that are finished.
  u32 claimed;
  u32 finished;
  /// The number of times, modulo 2^32, that a thread has saved an unfinished trajectory.
  u32 saves;
};

struct ReactionLaunch {
  ReactionPlan plan;
  /// The low word of the first trajectory's number, and the number of trajectories.
  u32 first;
  u32 count;
  /// The most Philox blocks that a thread takes in this launch.
  u32 rounds;
  /// The first threads go on with the `resumed` trajectories of `resumed_from`. Those left
  /// unfinished are packed into `saved`, so that the last few fill whole warps.
  u32 resumed;
  u32 earlier_saves;
  const void* resumed_from;
  void* saved;
  /// Value k of the batch's trajectory j goes to `values[k*count + j]`.
  double* values;
  ReactionProgress* progress;
  FormulaData data;
  /// An unrolled network reads its rate constants here, and not from the plan's table.
  float rate_constants[most_unrolled_entries];
};

/// An upper bound on the bytes that a thread saves between launches.
TALLYWALK_INLINE constexpr u64 saved_bytes(u64 factors, u64 variables) {
  return sizeof(LaneStates<1>) + 8 * (factors + variables + 4);
}

}  // namespace tallywalk::kernels
