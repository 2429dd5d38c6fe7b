// The kernel of the birth-death event step.
#pragma once

#include "kernels/birth_death/step/one_lane.hpp"

namespace tallywalk::kernels::one_lane {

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

/// The event step of one study, as `run_trajectories` takes it.
template <bool BySojourns>
struct EventStep {
  using Trajectory = Trajectories<OneLane>;
  using State = i32;

  const EventPlan& plan;
  const RoundKeys& keys;
  const OddsTable& rates;

  __device__ Trajectory begin(u32 number) const {
    return begin_trajectories<OneLane>(plan, number, starts_of<OneLane>(plan, number));
  }
  __device__ bool needs_host(const Trajectory& trajectory) const {
    return any(one_lane::needs_host<OneLane>(plan, trajectory));
  }
  __device__ bool is_finished(const Trajectory& trajectory) const {
    return trajectory.observation.value == plan.observations;
  }
  template <class Count>
  __device__ __forceinline__ void run_round(Trajectory& trajectory, Count count) const {
    // A thread never holds a finished trajectory.
    __builtin_assume(trajectory.observation.value < plan.observations);
    draw_block<OneLane>(BySojourns, plan, keys, rates, trajectory,
                        [&](const Observations<OneLane>& observation, Lane<i32> state) {
                          if (any(observation.seen)) {
                            count(observation.row.value, state.value);
                          }
                        });
  }
};

/// The arguments of the event kernel.
struct EventLaunch {
  TrajectoryLaunch work;
  EventPlan plan;
  RoundKeys keys;
  OddsTable rates;
};

template <bool BySojourns>
__global__ void __launch_bounds__(trajectory_threads, 4)
    events_kernel(const __grid_constant__ EventLaunch launch) {
  extern __shared__ u32 near_counts[];
  run_trajectories(launch.work, EventStep<BySojourns>{launch.plan, launch.keys, launch.rates},
                   blockIdx.x, near_counts);
}

}  // namespace tallywalk::kernels::one_lane
