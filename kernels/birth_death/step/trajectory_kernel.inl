// The body of a kernel in which each thread follows one trajectory, and takes another when it ends.
//
// A `Step` has the types `Trajectory`, with a field `events`, and `State`, an integer. It has these
// functions: `begin(number)`, `needs_host(trajectory)`, `is_finished(trajectory)`, and
// `run_round(trajectory, count)`, which calls `count(row, state)` for each observation.

/// The trajectories that one thread is to run.
template <class Step>
class TrajectorySupply {
 public:
  using Trajectory = typename Step::Trajectory;

  __device__ TrajectorySupply(const TrajectoryLaunch& launch, const Step& step, u32 thread)
      : launch_(launch), step_(step), resumed_(thread) {}

  /// Takes a trajectory that the thread already holds, and tells whether there was one.
  __device__ __forceinline__ bool take_held(Trajectory& trajectory) {
    if (next_ < end_) {
      trajectory = step_.begin(launch_.pending.next + next_++);
      return true;
    }
    return take_resumed(trajectory);
  }

  /// Takes the next trajectory, and tells whether there was one.
  __device__ __forceinline__ bool take(Trajectory& trajectory) {
    if (next_ >= end_) {
      if (take_resumed(trajectory)) {
        return true;
      }
      next_ = atomicAdd(&launch_.counters->claimed, launch_.claim);
      end_ = min(next_ + launch_.claim, launch_.pending.count);
      if (next_ >= end_) {
        return false;
      }
    }
    return take_held(trajectory);
  }

  /// Leaves a trajectory to a later launch.
  __device__ void put_back(const Trajectory& trajectory) const {
    const u32 place = step_.needs_host(trajectory)
                          ? launch_.unfinished_room - 1 - atomicAdd(&launch_.counters->stopped, 1U)
                          : atomicAdd(&launch_.counters->suspended, 1U);
    static_cast<Trajectory*>(launch_.unfinished)[place] = trajectory;
  }

 private:
  __device__ __forceinline__ bool take_resumed(Trajectory& trajectory) {
    if (resumed_ >= launch_.resumed_count) {
      return false;
    }
    trajectory = static_cast<const Trajectory*>(launch_.resumed)[resumed_];
    resumed_ += launch_.threads;
    return true;
  }

  const TrajectoryLaunch& launch_;
  const Step& step_;
  u32 resumed_;
  /// The claimed trajectories, counted from the first pending one.
  u32 next_ = 0;
  u32 end_ = 0;
};

/// Counts an observation. If that leaves no room for those of another round, `rounds` becomes 1.
template <class State>
__device__ __forceinline__ void record(const TrajectoryLaunch& launch, u32* near_counts, i32 row,
                                       State state, u32& rounds) {
  const DeviceCounts& counts = launch.counts;
  if (counts.near.holds(state)) [[likely]] {
    atomicAdd(near_counts + counts.near.cell(row, state), 1U);
  } else if (counts.far.holds(state)) {
    atomicAdd(counts.far_counts + counts.far.cell(row, state), 1ULL);
  } else {
    const u32 place = atomicAdd(&launch.counters->spilled, 1U);
    counts.spill[place] = {row, state};
    rounds = place < counts.spill_limit ? rounds : 1;
  }
}

/// Runs one thread's share of a launch, and returns its number of events. The loop is flat, so that
/// the threads of a warp run their rounds together whichever trajectory each is on.
template <class Step>
__device__ __forceinline__ u32 follow_trajectories(const TrajectoryLaunch& launch, const Step& step,
                                                   u32 thread, u32* near_counts) {
  TrajectorySupply<Step> supply(launch, step, thread);
  typename Step::Trajectory trajectory;
  if (!supply.take(trajectory)) {
    return 0;
  }
  const volatile u32& idle = launch.counters->idle;
  u32 events = -trajectory.events.value;
  u32 rounds = launch.rounds;
  while (!step.needs_host(trajectory)) {
    step.run_round(trajectory, [&](i32 row, typename Step::State state) {
      record(launch, near_counts, row, state, rounds);
    });
    if (step.is_finished(trajectory) && !step.needs_host(trajectory)) {
      events += trajectory.events.value;
      if (!supply.take(trajectory)) {
        return events;
      }
      events -= trajectory.events.value;
    }
    --rounds;
    if ((rounds & launch.poll_mask) == 0 && (rounds == 0 || idle >= launch.most_idle)) {
      break;
    }
  }
  events += trajectory.events.value;
  do {
    supply.put_back(trajectory);
  } while (supply.take_held(trajectory));
  return events;
}

/// Runs block number `block` of a launch. `near_counts` is shared memory for the near grid.
template <class Step>
__device__ __forceinline__ void run_trajectories(const TrajectoryLaunch& launch, const Step& step,
                                                 u32 block, u32* near_counts) {
  const ObservationGrid& near = launch.counts.near;
  for (u32 cell = threadIdx.x; cell < near.cells(); cell += trajectory_threads) {
    near_counts[cell] = 0;
  }
  __syncthreads();
  const u32 events =
      follow_trajectories(launch, step, block * trajectory_threads + threadIdx.x, near_counts);
  atomicAdd(&launch.counters->idle, 1U);
  __syncthreads();
  atomicAdd(&launch.counters->events, static_cast<unsigned long long>(events));
  for (u32 cell = threadIdx.x; cell < near.cells(); cell += trajectory_threads) {
    if (const unsigned long long count = near_counts[cell]; count > 0) {
      const auto [row, state] = near.observation(cell);
      atomicAdd(launch.counts.far_counts + launch.counts.far.cell(row, state), count);
    }
  }
}
