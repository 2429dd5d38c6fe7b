// Transition probabilities from their Laplace transforms. All transitions over the same time share
// one pass over the states, whose cost does not depend on how fast the rates are.
#pragma once

#include <span>
#include <vector>

#include "host/kinds/birth_death/reference/rate_table.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

/// A probability with a bound on its absolute error.
struct BoundedProbability {
  double p = 0;
  double error = 1;
};

/// The cost of the inversion for each state, in the operations that a `Budget` counts.
inline constexpr double inversion_cost_per_state = 200;

/// Returns the probabilities of `transitions`, which all take the same time under constant rates.
/// The error is near 1e-13 sqrt(p_ij / p_ji), so it is small unless the transition or its reverse
/// is very unlikely. The error is 1 where the method does not apply.
std::vector<BoundedProbability> invert_laplace(RateCache& rates,
                                               std::span<const Transition> transitions,
                                               Budget& budget);

/// Returns the probability of one transition over many states, from the Bromwich integral. This
/// suits a transition that the drift carries, whose reverse is too unlikely for `invert_laplace`.
/// Its error is near 1e-14 at best, and rests on the integrand's last terms. The cost is that of
/// three inversions or more.
BoundedProbability invert_on_line(RateCache& rates, const Transition& transition, Budget& budget);

}  // namespace tallywalk
