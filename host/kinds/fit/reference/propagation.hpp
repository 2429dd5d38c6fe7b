// Carries the law of a hidden population from one count to the next, on a fixed window of states.
#pragma once

#include <span>
#include <vector>

#include "host/kinds/birth_death/reference/rate_table.hpp"
#include "host/kinds/birth_death/reference/uniformised.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

/// A law on the states from `first` on, computed twice. The two agree as far as paths that reach an
/// end of the window do not matter.
struct WindowedLaw {
  std::int64_t first = 0;
  /// The law of a process that cannot leave the window.
  std::vector<double> reflected = {};
  /// The law of a process that is killed at the window's ends, or nothing if it is not wanted.
  std::vector<double> killed = {};

  std::int64_t last() const { return first + std::ssize(reflected) - 1; }
  /// Returns the law on other states. Mass outside them moves to the nearest, or is killed.
  WindowedLaw on_window(std::int64_t low, std::int64_t high) const;
};

struct Propagation {
  double start = 0;
  double duration = 0;
  /// Going backward carries the likelihood of later counts, in the place of a law.
  Direction direction = Direction::forward;
  /// Uniformisation leaves out a mass of e^-depth.
  double depth = 32;
  /// Whether fast rates may use a method whose absolute error is `series_error`.
  bool may_use_series = false;
  /// Where rates vary, the estimated relative error of the weighted sum must be under this.
  double tolerance = 1e-8;

  static constexpr double series_error = 1e-13;
};

/// Advances the law, of which the caller will take the sum with these `weights`. Returns the log of
/// the absolute error. Throws an `InputError` if the law reaches rates that are not valid.
double propagate(const Process& process, RateCache& cache, const Propagation& how,
                 std::span<const double> weights, WindowedLaw& law, Budget& budget);

}  // namespace tallywalk
