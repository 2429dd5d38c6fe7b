// A birth-death study as the event step reads it.
#pragma once

#include <cstdint>
#include <vector>

#include "host/kinds/birth_death/sampling/float_rates.hpp"
#include "host/kinds/birth_death/sampling/start_weights.hpp"

namespace tallywalk {

/// The step counts events and states in 32 bits, which limits a trajectory's events, and how far
/// its population may lie from the origin.
inline constexpr std::uint64_t most_drawn_events = 4'000'000'000;
inline constexpr std::int32_t farthest_offset = 2'100'000'000;

/// Throws the error for a trajectory that has reached `max_events` by `time`, in the state n.
[[noreturn]] void refuse_more_events(const Ensemble& ensemble, double time, std::int64_t n);

/// The plan, rates and starts of the event step. It keeps references to the process and the
/// ensemble.
class EventTables {
 public:
  EventTables(const Process& process, const Ensemble& ensemble, kernels::StreamKey key);
  EventTables(const EventTables&) = delete;
  EventTables& operator=(const EventTables&) = delete;

  /// The plan is complete but for the window and `number_high`.
  const kernels::EventPlan& plan() const { return plan_; }
  const FloatRates& rates() const { return rates_; }
  /// The population that the step calls state 0.
  std::int64_t origin() const { return origin_; }
  /// Returns the most probable starting state, relative to the origin.
  std::int32_t modal_start() const { return static_cast<std::int32_t>(start_.mode - origin_); }
  /// Converts a span of the step's clock to the study's time.
  double duration(double ticks) const;

  /// Throws if the trajectory is in a state that is not valid, or has reached a limit.
  void check(const kernels::TrajectoryState& trajectory) const;

 private:
  void set_starts();
  void set_intervals();

  const Process& process_;
  const Ensemble& ensemble_;
  FloatRates rates_;
  StartTable start_;
  std::int64_t origin_ = 0;
  std::vector<std::int32_t> start_states_;
  std::vector<float> intervals_;
  kernels::EventPlan plan_;
};

}  // namespace tallywalk
