// Uniformisation treats the process as a chain that jumps at the events of one Poisson clock. Every
// term is positive, so the smallest probabilities keep their relative accuracy.
#pragma once

#include <cstdint>
#include <span>

#include "host/kinds/birth_death/reference/rate_table.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

/// The logs of the chances of being at a transition's target, and at each end of a table.
struct LogProbabilities {
  double target = 0;
  double lowest = 0;
  double highest = 0;
};

/// Returns the rate of the Poisson clock, which is the largest total rate in the table.
double clock_rate(const RateTable& rates);

/// Returns about how many operations `uniformise` needs, where no probability underflows.
double uniformisation_cost(const RateTable& rates, double time);

/// Returns where the process is after the transition's time. Nothing may leave the table through
/// its ends, and the target must be within reach. Its log chance has an error under 1e-11 and
/// rounding, unless it is below `floor`.
LogProbabilities uniformise(const RateTable& rates, const Transition& transition, double floor,
                            Budget& budget);

enum class Direction { forward, backward };

/// Advances the law `p` by `time`, or going backward, replaces a function of the state by its mean
/// after that time. Its entries are at most 1, and nothing may leave the table through its ends.
/// The terms left out weigh about e^-depth, for a depth of up to 620.
void uniformise_law(const RateTable& rates, double time, Direction direction, double depth,
                    std::span<double> p, Budget& budget);

}  // namespace tallywalk
