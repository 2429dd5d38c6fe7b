// The step of `advance` for one cell, to call from the caller's own CUDA kernel or host loop. It
// needs no library to link, and no compiler flag but C++20.
#pragma once

#include <optional>

#include "tallywalk/floating_point.hpp"
#include "tallywalk/kernels/birth_death/step/one_lane.hpp"

#if defined(__FAST_MATH__)
#error "-ffast-math reorders the step's compensated sums, and hides rates that are undefined"
#endif

namespace tallywalk {

/// `done`, or why a cell could not be advanced.
using CellStatus = kernels::CellStatus;

/// The rates in one state.
struct RatePair {
  double birth;
  double death;
};

struct CellOutcome {
  CellStatus status;
  /// At the end of the time step if the status is `done`, and otherwise where the cell stopped.
  kernels::i64 population;
  kernels::u32 events;
};

/// One time step. It may be made on the host, and passed to a kernel by value.
class CellStep {
 public:
  /// `duration` is t1 - t0. `max_events` is held between 1 and 2e9.
  TALLYWALK_INLINE CellStep(kernels::u64 seed, kernels::u64 number, double duration,
                            kernels::u64 max_events = 100'000'000)
      : clock_{kernels::one_lane::time_step_key(seed, number), duration,
               max_events > kernels::most_cell_events ? kernels::most_cell_events
               : max_events == 0                      ? 1U
                                                      : static_cast<kernels::u32>(max_events)} {}

  /// `rates(double n)` gives a `RatePair`. It is also asked about a few states that the cell does
  /// not reach, but never about a negative one. The same rates give the population of `advance`.
  template <class Rates>
  [[nodiscard]] TALLYWALK_FUNCTION CellOutcome advance(kernels::u64 cell, kernels::i64 population,
                                                       const Rates& rates) const {
#if defined(__CUDA_ARCH__)
    return simulate(clock_, cell, population, rates);
#else
    // Restoring the flags costs as much as a short step, so a scope around the loop takes its
    // place.
    std::optional<FloatingPointScope> scope;
    if (!FloatingPointScope::is_active()) {
      scope.emplace();
    }
    kernels::CellClock clock = clock_;
    FloatingPointScope::fence(clock);
    FloatingPointScope::fence(population);
    CellOutcome outcome = simulate(clock, cell, population, rates);
    FloatingPointScope::fence(outcome);
    return outcome;
#endif
  }

 private:
  template <class Rates>
  static TALLYWALK_INLINE CellOutcome simulate(const kernels::CellClock& clock, kernels::u64 cell,
                                               kernels::i64 population, const Rates& rates) {
    kernels::one_lane::CellTrajectory walk(cell, population);
    while (walk.draw_next_block(clock, OnOneLane<Rates>{rates})) {
    }
    return {walk.status(), walk.population(), walk.events()};
  }

  template <class Rates>
  struct OnOneLane {
    const Rates& rates;

    // The rates may exist on the host alone, or on the device alone.
#if defined(__NVCC__)
#pragma nv_exec_check_disable
#endif
    TALLYWALK_INLINE kernels::one_lane::CellRates<kernels::OneLane> operator()(
        kernels::Lane<double> n) const {
      const RatePair pair = rates(n.value > 0 ? n.value : 0.0);
      return {pair.birth, pair.death};
    }
  };

  kernels::CellClock clock_;
};

}  // namespace tallywalk
