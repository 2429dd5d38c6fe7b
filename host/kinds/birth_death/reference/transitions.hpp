// Computes single transition probabilities, which keep their digits far into the tails.
#pragma once

#include <optional>

#include "host/kinds/birth_death/reference/rate_table.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

/// Returns the rates if the closed forms hold, which needs linear rates that stopping leaves alone.
std::optional<LinearRates> closed_form_rates(const Process& process);

/// Computes transitions of one process, which share its rates and one budget.
class TransitionSolver {
 public:
  /// All the transitions of a study may cost this many operations.
  static constexpr double max_operations = 3e10;

  /// The states left out change a probability by at most the relative `tolerance`.
  explicit TransitionSolver(const Process& process, double tolerance = 1e-9,
                            double operations = max_operations);

  /// Returns the log probability. Throws an `InputError` if a state with invalid rates is reached,
  /// and a `RunError` past the budget.
  double log_p(const Transition& transition);
  /// Does the same on the caller's budget. A result that is at most `floor` may be inexact.
  double log_p(const Transition& transition, double floor, Budget& budget);

 private:
  double on_growing_window(const Transition& transition, double floor, Budget& budget);
  bool is_reachable(const Transition& transition, const Budget& budget);
  RateTable window(const Transition& transition, std::int64_t below, std::int64_t above,
                   const Budget& budget);
  std::optional<double> by_forward_equation(const Transition& transition, double operations,
                                            Budget& budget);

  const Process& process_;
  std::optional<LinearRates> linear_;
  RateCache cache_;
  double tolerance_;
  Budget budget_;
};

}  // namespace tallywalk
