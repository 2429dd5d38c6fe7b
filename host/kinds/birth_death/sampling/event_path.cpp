#include "host/kinds/birth_death/sampling/event_path.hpp"

#include <algorithm>

#include "host/kinds/birth_death/sampling/rate_window.hpp"
#include "kernels/birth_death/step/one_lane.hpp"

namespace tallywalk {

Path replay_events(const EventTables& tables, const std::vector<double>& times,
                   std::uint64_t number, std::size_t most_jumps) {
  using namespace kernels;
  using namespace kernels::one_lane;
  EventPlan plan = tables.plan();
  plan.number_high = static_cast<u32>(number >> 32);
  const auto low = static_cast<u32>(number);
  auto trajectory = begin_trajectories<OneLane>(plan, low, starts_of<OneLane>(plan, low));

  Path path{{0}, {tables.origin() + trajectory.state.value}};
  RateWindow window(tables, tables.modal_start());
  while (trajectory.observation.value < plan.observations && path.times.size() <= most_jumps + 1) {
    const i32 state = trajectory.state.value;
    const i32 next = trajectory.observation.value;
    if (!window.holds(state) || trajectory.events.value >= plan.max_events) {
      tables.check({.events = trajectory.events.value, .state = state, .observation = next});
      if (!window.widen_to(state)) {
        window.move_to(state);
      }
    }
    const double left = static_cast<double>(trajectory.left.value) - trajectory.carry.value;
    const auto on_jump = [&](Flag kept, Lane<float> elapsed, Lane<i32> after) {
      if (any(kept) && tables.origin() + after.value != path.states.back()) {
        const double time = times[next] - tables.duration(left - elapsed.value);
        // Rounding must not move a jump past an observation.
        const i32 seen_at = trajectory.observation.value;
        const double earliest = std::max(path.times.back(), seen_at == 0 ? 0 : times[seen_at - 1]);
        path.times.push_back(std::clamp(time, earliest, times[seen_at]));
        path.states.push_back(tables.origin() + after.value);
      }
    };
    const TabledRates rates{window.table().data(), window.first()};
    draw_block<OneLane>(plan.by_sojourns, plan, plan.key, rates, trajectory, Ignore{}, on_jump);
  }
  return path;
}

}  // namespace tallywalk
