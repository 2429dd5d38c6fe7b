// Tests of independent draws against an exact law. Each p-value holds far into the tail.
#pragma once

#include <cstdint>
#include <span>

#include "tallywalk/law.hpp"

namespace tallywalk {

/// Returns the p-value of `counts`, cell by cell, under the probabilities `p`, whose total error is
/// at most `error_bound`. Cells are pooled from `p` and the number of draws alone.
double law_p_value(std::span<const std::uint64_t> counts, std::span<const double> p,
                   double error_bound);

/// The same for a histogram and a law on the integers, in the wider of their bins.
double binned_p_value(const Histogram& histogram, const Law& law, double error_bound);

/// A `BoundedLaw` is what is known of a quantity that lies between `low` and `high`.
struct BoundedLaw {
  double mean = 0;
  double variance = 0;
  double low = 0;
  double high = 0;
  /// This bounds the error in `mean`.
  double error = 0;
};

/// Returns the two-sided p-value of the `average` of so many `draws`. It holds for any skew and any
/// number of draws.
double mean_p_value(double average, double draws, const BoundedLaw& law);

/// Returns the two-sided p-value of the `share` of draws that did something of probability `p`.
double share_p_value(double share, double draws, double p, double error_bound);

}  // namespace tallywalk
