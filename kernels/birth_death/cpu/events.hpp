// Runs the birth-death event step on the widest vectors that this CPU has.
#pragma once

#include <array>
#include <variant>
#include <vector>

#include "kernels/birth_death/step/parameters.hpp"

namespace tallywalk::kernels {

/// The most trajectories that a CPU thread advances together.
inline constexpr int cpu_trajectories = 64;

using CpuRates = std::variant<LineRates, QuadraticRates, TabledRates>;

/// Observations are only listed in the loop and counted afterwards, which keeps branches out of it.
struct ObservationList {
  static constexpr int capacity = 4096;

  int size = 0;
  std::array<i32, capacity> rows;
  std::array<i32, capacity> states;
};

/// Advances `trajectories`, and begins `pending` trajectories as they finish, for a millisecond at
/// most. Returns the number of events, and leaves in `trajectories` those that are unfinished,
/// outside the window or at `max_events`.
u64 advance_on_cpu(const EventPlan& plan, const CpuRates& rates,
                   std::vector<TrajectoryState>& trajectories, PendingRange& pending,
                   ObservationList& observations);

}  // namespace tallywalk::kernels
