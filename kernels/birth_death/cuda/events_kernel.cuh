// The birth-death kernel: each thread follows one trajectory, and takes another when it ends.
#pragma once

#include "kernels/birth_death/step/observation_grid.hpp"
#include "kernels/birth_death/step/one_lane.hpp"
#include "kernels/cuda/reduce.cuh"

namespace tallywalk::kernels::one_lane {

constexpr int event_threads = 256;
/// The most work that a thread claims with one atomic operation.
constexpr u32 most_claimed = 8;

/// The odds that the CPU computes in registers, ready to be read with one load.
struct OddsTable {
  /// The address that state 0 would have, which may lie outside the table.
  i64 origin;
};

template <class L>
__device__ __forceinline__ Odds<L> odds_at(const OddsTable& table, Lane<i32> state) {
  const i64 address = table.origin + state.value * i64{sizeof(float4)};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const float4 odds = __ldg(reinterpret_cast<const float4*>(address));
  return {odds.x, odds.y, odds.z};
}

/// The counters that the threads of a launch add to.
struct EventCounters {
  Counter events;
  /// The number of items handed out. It may run past the number that exist.
  u32 claimed;
  u32 returned;
  u32 spilled;
};

struct EventLaunch {
  EventPlan plan;
  OddsTable rates;
  /// The items of work are the resumed trajectories, then the pending trajectories.
  const TrajectoryState* resumed;
  u32 resumed_count;
  PendingRange pending;
  u32 claim;
  /// The blocks of events after which a thread stops, so that a launch is short.
  u32 rounds;

  /// An observation is counted in shared memory if it is in `near`, or else in global memory if it
  /// is in `far`. Any other is appended to `spill`.
  ObservationGrid near;
  u32* near_by_block;
  ObservationGrid far;
  Counter* far_counts;
  /// This has room for one block's observations a thread beyond `spill_limit`.
  Observation* spill;
  u32 spill_limit;

  /// This has room for `most_claimed` trajectories a thread.
  TrajectoryState* returned;
  EventCounters* counters;
};

/// The items that one thread has claimed.
class Claim {
 public:
  /// Claims more items if none is left, and tells whether one is at hand.
  __device__ bool renew(const EventLaunch& launch) {
    if (next_ >= end_) {
      next_ = atomicAdd(&launch.counters->claimed, launch.claim);
      end_ = min(next_ + launch.claim, launch.resumed_count + launch.pending.count);
    }
    return !empty();
  }

  __device__ bool empty() const { return next_ >= end_; }

  __device__ Trajectories<OneLane> take(const EventLaunch& launch) {
    const u32 item = next_++;
    if (item < launch.resumed_count) {
      const TrajectoryState w = launch.resumed[item];
      return {w.number, w.block, w.events, w.state, w.observation, w.left, w.carry};
    }
    const EventPlan& plan = launch.plan;
    const u32 number = launch.pending.next + (item - launch.resumed_count);
    const Lane<i32> entry =
        plan.start.size > 1 ? draw_start<OneLane>(plan.start, plan.key, number, plan.number_high)
                            : 0;
    return begin_trajectories<OneLane>(plan, number, gather(plan.start_states, entry));
  }

 private:
  u32 next_ = 0;
  u32 end_ = 0;
};

__device__ inline void suspend(const EventLaunch& launch, const Trajectories<OneLane>& w) {
  launch.returned[atomicAdd(&launch.counters->returned, 1U)] = {
      w.number.value,      w.block.value, w.events.value, w.state.value,
      w.observation.value, w.left.value,  w.carry.value};
}

/// Counts an observation, and says whether there is room for the thread's next block.
__device__ inline bool record(const EventLaunch& launch, u32* near_counts, Observation seen) {
  if (launch.near.holds(seen.state)) {
    atomicAdd(near_counts + launch.near.cell(seen), 1U);
    return true;
  }
  if (launch.far.holds(seen.state)) {
    atomicAdd(launch.far_counts + launch.far.cell(seen), Counter{1});
    return true;
  }
  const u32 place = atomicAdd(&launch.counters->spilled, 1U);
  launch.spill[place] = seen;
  return place < launch.spill_limit;
}

/// Records the observations of a block of events.
struct Recorder {
  const EventLaunch& launch;
  u32* near_counts;
  bool has_recorded = false;
  bool has_room = true;

  __device__ void operator()(const Observations<OneLane>& observation, Lane<i32> state) {
    if (any(observation.seen)) {
      has_recorded = true;
      has_room = record(launch, near_counts, {observation.row.value, state.value}) && has_room;
    }
  }
};

/// Runs one thread's share of a launch. Returns its number of events. The loop is flat, so that the
/// threads of a warp draw events together whichever trajectory each is on.
template <bool BySojourns>
__device__ u32 follow_trajectories(const EventLaunch& launch, u32* near_counts) {
  const EventPlan& plan = launch.plan;
  Claim claim;
  if (!claim.renew(launch)) {
    return 0;
  }
  Trajectories<OneLane> trajectory = claim.take(launch);
  u32 events = -trajectory.events.value;
  for (u32 rounds = launch.rounds; rounds > 0 && !any(needs_host<OneLane>(plan, trajectory));
       --rounds) {
    Recorder recorder{launch, near_counts};
    draw_block<OneLane>(BySojourns, plan, launch.rates, trajectory, recorder);
    if (!recorder.has_recorded) {
      continue;
    }
    if (!recorder.has_room) {
      break;
    }
    if (trajectory.observation.value == plan.observations &&
        !any(needs_host<OneLane>(plan, trajectory))) {
      if (!claim.renew(launch)) {
        return events + trajectory.events.value;
      }
      events += trajectory.events.value;
      trajectory = claim.take(launch);
      events -= trajectory.events.value;
    }
  }
  suspend(launch, trajectory);
  while (!claim.empty()) {
    suspend(launch, claim.take(launch));
  }
  return events + trajectory.events.value;
}

template <bool BySojourns>
__global__ void __launch_bounds__(event_threads, 4)
    events_kernel(const __grid_constant__ EventLaunch launch) {
  extern __shared__ u32 near_counts[];
  const u32 cells = launch.near.cells(launch.plan);
  for (u32 cell = threadIdx.x; cell < cells; cell += event_threads) {
    near_counts[cell] = 0;
  }
  __syncthreads();
  const u32 events = follow_trajectories<BySojourns>(launch, near_counts);
  if (events > 0) {
    atomicAdd(&launch.counters->events, Counter{events});
  }
  __syncthreads();
  for (u32 cell = threadIdx.x; cell < cells; cell += event_threads) {
    launch.near_by_block[blockIdx.x * cells + cell] = near_counts[cell];
  }
}

}  // namespace tallywalk::kernels::one_lane
