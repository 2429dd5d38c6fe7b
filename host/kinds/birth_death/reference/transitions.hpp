// Single transition probabilities, accurate far into the tails.
#pragma once

#include <optional>

#include "host/kinds/birth_death/reference/rate_table.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

/// The rates, if the closed forms hold: they are linear, and stopping changes nothing.
std::optional<LinearRates> closed_form_rates(const Process& process);

/// Computes transitions of one process, which share its rates and one budget.
class TransitionSolver {
 public:
  /// What all the transitions of a study may cost.
  static constexpr double max_operations = 3e10;

  /// The states left out change a probability by at most the relative `tolerance`.
  explicit TransitionSolver(const Process& process, double tolerance = 1e-9,
                            double operations = max_operations);

  /// Throws an `InputError` if a state with invalid rates is reached, and a `RunError` past the
  /// budget.
  double log_p(const Transition& transition);
  double operations_left() const { return budget_.left(); }

 private:
  double on_growing_window(const Transition& transition);
  bool within_reach(const Transition& transition);
  RateTable window(const Transition& transition, std::int64_t below, std::int64_t above);
  std::optional<double> by_forward_equation(const Transition& transition, double operations);

  const Process& process_;
  std::optional<LinearRates> linear_;
  RateCache cache_;
  double tolerance_;
  Budget budget_;
};

}  // namespace tallywalk
