// Finds the bounds that would keep a formula away from a point where it is undefined.
#pragma once

#include <optional>
#include <span>

#include "host/formula/formula.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

struct SuggestedBounds {
  int variable;
  Bounds bounds;
};

/// Looks for a logarithm, root or power whose argument is negative at the point, and is affine in
/// one variable. Gives that variable's bounds, narrowed to where all such arguments are valid.
std::optional<SuggestedBounds> bounds_that_exclude(const Formula& formula,
                                                   std::span<const Bounds> bounds,
                                                   std::span<const double> point);

}  // namespace tallywalk
