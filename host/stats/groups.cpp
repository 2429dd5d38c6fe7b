#include "host/stats/groups.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>

namespace tallywalk {
namespace {

using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

/// The chance that an F ratio passes `ratio`.
double f_tail(double upper_freedom, double lower_freedom, double ratio) {
  return boost::math::ibeta(lower_freedom / 2, upper_freedom / 2,
                            lower_freedom / (lower_freedom + upper_freedom * ratio), InDouble());
}

}  // namespace

void GroupSpread::measure(std::span<const std::array<double, 2>> weighted) {
  double chains = 0;
  for (const auto [weight, value] : weighted) {
    chains += weight;
    mean += weight * value;
  }
  mean /= chains;
  double cubes = 0;
  for (const auto [weight, value] : weighted) {
    squares += weight * (value - mean) * (value - mean);
    cubes += std::pow(weight * (value - mean) / chains, 3);
  }
  count = static_cast<double>(weighted.size());
  error = count > 1 ? std::sqrt(squares / (count - 1) / chains) : NAN;
  skewness = error > 0 ? cubes / error / error / error : 0;
}

double GroupSpread::p_value(double distance) const {
  if (!std::isfinite(distance)) {
    return 0;
  }
  const double bent = 1 + skewness * distance / 3;
  const double corrected = distance * (1 + bent + bent * bent) / 3 + skewness / 6;
  return f_tail(1, count - 1, std::min(distance * distance, corrected * corrected));
}

double f_threshold(double upper_freedom, double lower_freedom, double chance) {
  // More freedom than this changes nothing, and would lose digits in the tail.
  lower_freedom = std::min(lower_freedom, 1e6);
  upper_freedom = std::min(upper_freedom, 1e6);
  double low = 1;
  double high = 1e30;
  while (high > 1.001 * low) {
    const double middle = std::sqrt(low * high);
    (f_tail(upper_freedom, lower_freedom, middle) > chance ? low : high) = middle;
  }
  return high;
}

}  // namespace tallywalk
