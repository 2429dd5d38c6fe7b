// What the kernels of the birth-death event step share.
#pragma once

#include "kernels/birth_death/launcher.hpp"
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

/// The counters in the shared memory that every GPU gives a block without being asked for more.
inline constexpr u64 event_near_cells = 48 * 1024 / sizeof(u32);

/// Returns the plan with each table that the step reads at the address `place(table)`.
template <class Place>
EventPlan with_tables(EventPlan plan, Place place) {
  const auto starts = static_cast<std::size_t>(plan.start.size > 1 ? plan.start.size : 0);
  const auto intervals = static_cast<std::size_t>(plan.spacing > 0 ? 0 : plan.observations + 1);
  plan.start.cuts = place(std::span(plan.start.cuts, std::max<std::size_t>(starts, 1) - 1));
  plan.start_states = place(std::span(plan.start_states, starts));
  plan.intervals = place(std::span(plan.intervals, intervals));
  return plan;
}

/// Returns the arguments for a window, but for their `work`. The tables of `plan` are on the device
/// already, and `place(odds)` returns the address there of a copy of the odds.
template <class Place>
EventLaunch event_launch(const EventWindow& window, EventPlan plan, Place place) {
  std::vector<float4> table;
  table.reserve(window.table.size());
  for (const auto& [birth, death] : window.table) {
    const Odds<OneLane> odds = odds_of<OneLane>(birth, death);
    table.push_back({odds.per_birth.value, odds.per_death.value, odds.mean_wait.value, 0});
  }
  plan.low = window.plan.low;
  plan.high = window.plan.high;
  const float4* const odds = place(std::span<const float4>(table));
  return {{}, plan, plan.key, {reinterpret_cast<i64>(odds) - window.first * i64{sizeof(float4)}}};
}

template <bool BySojourns>
__device__ __forceinline__ void run_events(const EventLaunch& launch, u32 block, u32* near_counts) {
  run_trajectories(launch.work, EventStep<BySojourns>{launch.plan, launch.keys, launch.rates},
                   block, near_counts);
}

}  // namespace tallywalk::kernels::one_lane
