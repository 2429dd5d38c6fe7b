// The logarithm of a formula whose value may lie outside the range of double.
#pragma once

#include <span>

#include "host/formula/formula.hpp"

namespace tallywalk {

/// log(formula(variables)), taken through products, quotients, powers and exp, so that exp(-2000)
/// gives -2000. NaN if the value is negative or undefined.
double log_of(const Formula& formula, std::span<const double> variables);

}  // namespace tallywalk
