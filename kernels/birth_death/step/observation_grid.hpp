// How the samplers that draw every event count their observations.
#pragma once

#include "../../lanes/types.hpp"

namespace tallywalk::kernels {

/// Returns the number of rows that observations are counted in. A count in row 2k + 1 stands for
/// observation k and all later ones. One in row 2k is observation k alone or, in a step that counts
/// by sojourns, ends such a run after observation k.
TALLYWALK_INLINE constexpr i32 observation_rows(i32 observations) {
  return 2 * observations;
}

struct Observation {
  i32 row;
  i64 state;
};

struct CountedObservation {
  Observation observation;
  u64 count;
};

/// The states from `low` to `high` are those that observations can have. Most are expected near
/// `centre`.
struct ObservedStates {
  i32 observations = 0;
  i64 low = 0;
  i64 high = 0;
  i64 centre = 0;
};

/// A grid of counters. Each row has a cell for each of the `width` states from `first`.
struct ObservationGrid {
  i64 first = 0;
  u32 width = 0;
  u32 rows = 0;

  /// Covers all the states, or as many around their centre as fit in `cells` cells.
  static TALLYWALK_INLINE ObservationGrid around(const ObservedStates& states, u64 cells) {
    const u32 rows = observation_rows(states.observations);
    const i64 all = states.high - states.low + 1;
    const i64 fitting = static_cast<i64>(cells / rows);
    const i64 width = all < fitting ? all : fitting;
    const i64 last_first = states.low + all - width;
    const i64 centred = states.centre - width / 2;
    const i64 first = centred < last_first ? centred : last_first;
    return {first > states.low ? first : states.low, static_cast<u32>(width), rows};
  }

  TALLYWALK_INLINE u32 cells() const { return rows * width; }
  TALLYWALK_INLINE u32 column(i32 state) const {
    return static_cast<u32>(state) - static_cast<u32>(first);
  }
  TALLYWALK_INLINE u64 column(i64 state) const { return state - first; }
  template <class State>
  TALLYWALK_INLINE bool holds(State state) const {
    return column(state) < width;
  }
  template <class State>
  TALLYWALK_INLINE u32 cell(i32 row, State state) const {
    return row * width + static_cast<u32>(column(state));
  }
  TALLYWALK_INLINE Observation observation(u32 cell) const {
    return {static_cast<i32>(cell / width), first + cell % width};
  }
};

}  // namespace tallywalk::kernels
