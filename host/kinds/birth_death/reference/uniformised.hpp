// Uniformisation: the process as a chain that jumps at the events of one Poisson clock. Every term
// is positive, so the smallest probabilities keep their relative accuracy.
#pragma once

#include <cstdint>

#include "host/kinds/birth_death/reference/rate_table.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

/// The logs of the chances of being in three states.
struct LogProbabilities {
  double target = 0;
  double lowest = 0;
  double highest = 0;
};

/// About how many operations `uniformise` needs, where no probability underflows.
double uniformisation_cost(const RateTable& rates, double time);

/// Where the process is after the transition's time. Nothing may leave the table through its ends,
/// and the target must be within reach. Its chance has a relative error under 1e-11 and rounding.
LogProbabilities uniformise(const RateTable& rates, const Transition& transition, Budget& budget);

}  // namespace tallywalk
