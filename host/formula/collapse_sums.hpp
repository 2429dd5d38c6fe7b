// Replaces sums over the data by sufficient statistics.
#pragma once

#include "host/formula/graph.hpp"

namespace tallywalk {

/// The same function, up to rounding. Each term of a sum that is linear in functions of the data,
/// or is the square of something that is, no longer visits the rows: regressions and exponential
/// families then cost the same for any amount of data. With an indexed variable, such a term
/// visits each group in place of each row.
Expression collapse_sums(Expression expression);
Formula collapse_sums(const Formula& formula);

}  // namespace tallywalk
