// The rates of a run of states, which follows the population.
#pragma once

#include <span>
#include <vector>

#include "host/kinds/birth_death/sampling/event_tables.hpp"
#include "kernels/birth_death/launcher.hpp"

namespace tallywalk {

/// A table of the rates of consecutive states. All the states that it holds are valid.
class RateWindow {
 public:
  /// The most states in a window, which then takes 8 MiB. Trajectories beyond a window of this size
  /// go on in another one.
  static constexpr std::int64_t most_states = 1 << 20;

  /// Makes a small window around a valid state.
  RateWindow(const EventTables& tables, std::int32_t centre);

  std::int32_t size() const { return high_ - low_ + 1; }
  bool holds(std::int32_t state) const { return low_ <= state && state <= high_; }

  /// Grows to hold `state`, unless that is too far or beyond a state that is not valid.
  /// It grows by half, and by `extra` states more.
  bool widen_to(std::int32_t state, std::int64_t extra = 0);
  /// Adds its own size on each side, as far as trajectories can go.
  void grow();
  /// Moves to a valid `state`. Keeps its size if the population seems to have walked there.
  void move_to(std::int32_t state);

  /// Returns the rates from the state `first()` on. They include the states outside the window that
  /// one block of events can reach.
  std::span<const kernels::FloatPair> table() const { return table_; }
  std::int32_t first() const { return low_ - margin; }
  /// Returns the quickest form that gives the table's values.
  kernels::CpuRates cpu_rates() const;
  /// Returns what a launcher needs to run trajectories in this window, until it next changes.
  kernels::EventWindow view() const;

 private:
  static constexpr std::int32_t margin = kernels::events_per_block - 1;
  static constexpr std::int64_t first_half_width = 48;

  void reset(std::int32_t centre, std::int64_t below, std::int64_t above);
  void extend(int direction, std::int64_t needed, std::int64_t wanted);
  FloatRates::State at(std::int64_t state) const;

  const EventTables* tables_;
  std::int32_t centre_ = 0;
  std::int32_t low_ = 0;
  std::int32_t high_ = 0;
  std::vector<kernels::FloatPair> table_;
  bool on_polynomial_ = true;
};

}  // namespace tallywalk
