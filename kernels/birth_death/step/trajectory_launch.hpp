// The work of one launch of a kernel whose threads each follow a trajectory.
#pragma once

#include "observation_grid.hpp"

namespace tallywalk::kernels {

/// A range of trajectories that have not begun.
struct PendingRange {
  /// The high word of their numbers, and of those of the trajectories that are running.
  u32 number_high = 0;
  /// The low word of the first one's number.
  u32 next = 0;
  u32 count = 0;

  TALLYWALK_INLINE void skip(u32 begun) {
    next += begun;
    count -= begun;
  }
};

inline constexpr u32 trajectory_threads = 256;
/// The most pending trajectories that a thread claims with one atomic operation.
inline constexpr u32 most_claimed = 8;

/// The counters that the threads of a launch add to.
struct alignas(8) LaunchCounters {
  unsigned long long events;
  /// The number of pending trajectories handed out. It may run past the number that exist.
  u32 claimed;
  /// The number of threads that have stopped.
  u32 idle;
  /// The numbers of trajectories that can go on, and that need the host first.
  u32 suspended;
  u32 stopped;
  u32 spilled;
};

/// An observation is counted in shared memory if it is in `near`, or else in global memory if it is
/// in `far`, which includes `near`. Any other is appended to `spill`.
struct DeviceCounts {
  ObservationGrid near;
  ObservationGrid far;
  unsigned long long* far_counts;
  /// This has room for one round's observations a thread beyond `spill_limit`.
  Observation* spill;
  u32 spill_limit;
};

/// Thread k runs the resumed trajectories k, k + threads, and so on, and then claims pending ones.
struct TrajectoryLaunch {
  u32 threads;
  const void* resumed;
  u32 resumed_count;
  PendingRange pending;
  u32 claim;

  /// A thread stops after this many rounds, so that a launch is short. It is a power of two.
  u32 rounds;
  /// Whenever its rounds left have none of these bits, a thread also stops if `most_idle` threads
  /// have. The next launch then packs the trajectories that are left into full warps.
  u32 poll_mask;
  u32 most_idle;

  /// This has room for all that the threads can hold. Trajectories that can go on fill it from the
  /// front, and those that need the host from the back.
  void* unfinished;
  u32 unfinished_room;
  LaunchCounters* counters;
  DeviceCounts counts;
};

}  // namespace tallywalk::kernels
