// Rewrites log densities so that no step overflows or underflows before the logarithm is taken.
#pragma once

#include <span>

#include "host/formula/formula.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// The same function within the bounds, up to rounding. The logarithm of products, quotients,
/// powers and sums of exponentials is taken term by term, so log(1 + exp(1000)) is 1000. The
/// complement of a logistic or a normal probability comes from its argument, and not by
/// subtraction.
Formula in_log_space(const Formula& log_density, std::span<const Bounds> bounds);

/// The log density of the variables u that `ConstrainingTransform` maps onto the bounds, Jacobian
/// included. The distance of a variable from a bound, such as 1 - p, and its logarithm come from u
/// directly. The variables that one indexed use names must all have the same bounds.
Formula unconstrained(const Formula& log_density, std::span<const Bounds> bounds);

}  // namespace tallywalk
