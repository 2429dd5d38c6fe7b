// The event step on one CPU thread or one GPU, with the counting of its observations.
#pragma once

#include <memory>
#include <vector>

#include "host/kinds/birth_death/sampling/population_counts.hpp"
#include "host/kinds/birth_death/sampling/rate_window.hpp"
#include "kernels/launcher.hpp"
#include "tallywalk/options.hpp"

namespace tallywalk {

class EventDevice : public kernels::Launcher {
 public:
  std::uint32_t capacity() const final { return 1 << 30; }
  /// Loads the window. This must follow a `drain`, and be called again after any change to the
  /// window.
  virtual void set_window(const kernels::EventPlan& plan, const RateWindow& window) = 0;
  /// Works as `kernels::advance_on_cpu` does. Some observations go to `counts` at once, the rest at
  /// `drain`.
  virtual std::uint64_t advance(const kernels::EventPlan& plan,
                                std::vector<kernels::TrajectoryState>& trajectories,
                                kernels::PendingRange& pending, PopulationCounts& counts) = 0;
  virtual void drain(PopulationCounts& counts) = 0;
};

std::unique_ptr<EventDevice> make_event_device(const Device& device, const EventTables& tables);

}  // namespace tallywalk
