// The arguments of the kernel for reaction networks.
#pragma once

#include "parameters.hpp"

namespace tallywalk::kernels {

inline constexpr u32 reaction_threads = 128;

/// What the threads of a batch share. It is cleared at the start of the batch.
struct ReactionProgress {
  unsigned long long events;
  /// The number of trajectories that threads have asked for, and of those that are finished.
  u32 claimed;
  u32 finished;
  ReactionError error;
  u32 failed_number;
};

struct ReactionLaunch {
  ReactionPlan plan;
  /// The low word of the first trajectory's number, and the number of trajectories.
  u32 first;
  u32 count;
  /// The most Philox blocks that a thread takes in this launch.
  u32 rounds;
  /// Whether the threads go on with what they left in `saved`.
  bool resumes;
  void* saved;
  /// Value k of the batch's trajectory j goes to `values[k*count + j]`.
  double* values;
  /// The columns of the sums in the formulas.
  const double* data;
  ReactionProgress* progress;
};

/// An upper bound on the bytes that a thread saves between launches.
TALLYWALK_INLINE constexpr u64 saved_bytes(u64 factors, u64 variables) {
  return sizeof(LaneStates<1>) + 8 * (factors + variables + 4);
}

}  // namespace tallywalk::kernels
