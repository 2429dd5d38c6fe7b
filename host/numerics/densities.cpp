// Each log is written as Stirling's approximation, its small remainder, and a deviance, so that no
// large terms cancel.
#include "host/numerics/densities.hpp"

#include <cmath>
#include <numbers>

namespace tallywalk {
namespace {

/// log(x!) - (x log x - x).
double factorial_remainder(double x) {
  if (x < 16) {
    return std::log(std::tgamma(x + 1)) - x * std::log(x) + x;
  }
  const double y = 1 / (x * x);
  const double series = 1.0 / 12 - y * (1.0 / 360 - y * (1.0 / 1260 - y * (1.0 / 1680 - y / 1188)));
  return 0.5 * std::log(2 * std::numbers::pi * x) + series / x;
}

/// x log(x/m) - excess, where excess = x - m.
double deviance(double x, double excess, double log_mean) {
  const double v = excess / (2 * x - excess);
  if (std::abs(v) > 0.2) {
    return x * (std::log(x) - log_mean) - excess;
  }
  // log(x/m) = 2 (v + v^3/3 + v^5/5 + ...)
  double series = 0;
  for (int odd = 25; odd >= 3; odd -= 2) {
    series = (series + 1.0 / odd) * v * v;
  }
  return v * (excess + 2 * x * series);
}

}  // namespace

double log_poisson(double count, double mean) {
  if (count == 0) {
    return -mean;
  }
  return -deviance(count, count - mean, std::log(mean)) - factorial_remainder(count);
}

double log_binomial(double successes, double failures, Chance success, Chance failure) {
  if (successes == 0 || failures == 0) {
    return (successes > 0 ? successes * success.log : 0) +
           (failures > 0 ? failures * failure.log : 0);
  }
  const double trials = successes + failures;
  const double log_trials = std::log(trials);
  const double excess = successes * failure.p - failures * success.p;
  return factorial_remainder(trials) - factorial_remainder(successes) -
         factorial_remainder(failures) - deviance(successes, excess, log_trials + success.log) -
         deviance(failures, -excess, log_trials + failure.log);
}

}  // namespace tallywalk
