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
inline constexpr double inversion_cost_per_state = 600;

/// Returns the probabilities of `transitions`, which all take the same time under constant rates.
/// The error is near 1e-13 sqrt(p_ij / p_ji), so it is small unless the transition or its reverse
/// is very unlikely. The error is 1 where the method does not apply.
std::vector<BoundedProbability> invert_laplace(RateCache& rates,
                                               std::span<const Transition> transitions,
                                               Budget& budget);

}  // namespace tallywalk
