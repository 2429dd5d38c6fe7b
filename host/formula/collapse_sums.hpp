// Replaces sums over the data by sufficient statistics.
#pragma once

#include "host/formula/formula.hpp"

namespace tallywalk {

/// The same function, up to rounding. Each term of a sum that is linear in functions of the data,
/// or is the square of something that is, no longer visits the rows: regressions and exponential
/// families then cost the same for any amount of data. The other terms are still summed,
/// over the data of `formula`, which must outlive the result.
Formula collapse_sums(const Formula& formula);

}  // namespace tallywalk
