// A rectangle of counters for observations.
#pragma once

#include "events.hpp"

namespace tallywalk::kernels {

/// A grid of counters. Each row has a cell for each of the `width` states from `first`.
struct ObservationGrid {
  i32 first = 0;
  u32 width = 0;

  /// Covers the states of the plan's window, or as many around `centre` as fit in `cells` cells.
  static ObservationGrid around(i32 centre, const EventPlan& plan, u64 cells) {
    const i64 window = i64{plan.high} - plan.low + 1;
    const i64 fitting = static_cast<i64>(cells) / observation_rows(plan.observations);
    const i64 width = window < fitting ? window : fitting;
    const i64 last_first = plan.low + window - width;
    const i64 first = centre - width / 2 < last_first ? centre - width / 2 : last_first;
    return {static_cast<i32>(first > plan.low ? first : plan.low), static_cast<u32>(width)};
  }

  TALLYWALK_INLINE u32 cells(const EventPlan& plan) const {
    return observation_rows(plan.observations) * width;
  }
  TALLYWALK_INLINE u32 column(i32 state) const {
    return static_cast<u32>(state) - static_cast<u32>(first);
  }
  TALLYWALK_INLINE bool holds(i32 state) const { return column(state) < width; }
  TALLYWALK_INLINE u32 cell(Observation seen) const {
    return seen.row * width + column(seen.state);
  }
  Observation observation(u64 cell) const {
    return {static_cast<i32>(cell / width), first + static_cast<i32>(cell % width)};
  }
};

struct CountedObservation {
  Observation observation;
  u64 count;
};

}  // namespace tallywalk::kernels
