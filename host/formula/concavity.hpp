// Proves that a log density is concave, and so has a single peak, by the rules of composition.
#pragma once

#include <span>

#include "host/formula/formula.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// Whether the formula's form shows it to be concave within the bounds. False proves nothing.
bool is_concave(const Formula& formula, std::span<const Bounds> bounds);

}  // namespace tallywalk
