// The tridiagonal solve behind every implicit step of the forward equation p' = Q p.
#pragma once

#include <span>
#include <vector>

#include "host/kinds/birth_death/reference/rate_table.hpp"

namespace tallywalk {

/// R = (I - tau Q)^-1, which takes a law to the law after an exponential time of mean tau. It is
/// factorised without subtraction, so it keeps its digits however stiff the rates are:
///   y[j] = p[j] + lower[j] y[j - 1], and then (R p)[j] = inverse[j] y[j] + upper[j] (R p)[j + 1].
struct Resolvent {
  /// Nothing may leave the table through its ends.
  Resolvent(const RateTable& rates, double tau);
  void apply(std::span<double> p) const;

  std::vector<double> lower;
  std::vector<double> inverse;
  std::vector<double> upper;
};

}  // namespace tallywalk
