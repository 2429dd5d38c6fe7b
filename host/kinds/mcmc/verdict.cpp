// Compares the moments of real-valued chains with those of their target.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/stats/evidence.hpp"
#include "host/stats/groups.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk {
namespace {

/// Works in each variable's exact standard deviation, about its exact mean.
class MomentTests {
 public:
  MomentTests(const Posterior& sample, const TargetMoments& exact)
      : sample_(sample), exact_(exact) {}

  double sd(std::size_t k) const { return std::sqrt(exact_.covariance[k][k]); }

  double mean_p_value(std::size_t k) const { return p_value(deviations(k), 0, slack(k), 1); }

  /// Whether the sample rules out, at the level of 1%, an error of a tenth of an sd in the mean and
  /// in the sd. A few stragglers widen their own standard errors until no error is significant.
  bool has_power(std::size_t k) const {
    const auto rules_out = [](const GroupSpread& spread, double gap, double error) {
      return 3 * spread.error < error && gap < error &&
             spread.p_value((error - gap) / spread.error) < 0.02 &&
             spread.p_value((gap - error) / spread.error) < 0.02;
    };
    const double variance_gap = std::abs(square(k) - 1);
    return rules_out(deviations(k), std::abs(offset(k)), 0.1) &&
           (exact_.light_tails ? rules_out(products(k, k), variance_gap, 0.19)
                               : variance_gap < 0.19);
  }

  /// Tests a variance, with k = j, or a covariance, with k = j + 1.
  double product_p_value(std::size_t j, std::size_t k) const {
    // A sample that has missed the tails is narrow, and so is its own estimate of its error.
    const double narrowness = std::max(1.0, 1 / std::sqrt(square(j) * square(k)));
    return p_value(products(j, k), exact_.covariance[j][k] / sd(j) / sd(k), slack(j) + slack(k),
                   narrowness);
  }

 private:
  GroupSpread deviations(std::size_t k) const {
    return {sample_.groups,
            [&](const GroupAverages& group) { return group.deviation[k] / sd(k) + offset(k); }};
  }

  GroupSpread products(std::size_t j, std::size_t k) const {
    return {sample_.groups, [&](const GroupAverages& group) {
              return (j == k ? group.square : group.product)[j] / sd(j) / sd(k) +
                     group.deviation[j] / sd(j) * offset(k) +
                     group.deviation[k] / sd(k) * offset(j) + offset(j) * offset(k);
            }};
  }

  double offset(std::size_t k) const { return (sample_.mean[k] - exact_.mean[k]) / sd(k); }
  double square(std::size_t k) const {
    return std::pow(sample_.sd[k] / sd(k), 2) + offset(k) * offset(k);
  }
  /// The reference's error, and the rounding of a mean and of the steps.
  double slack(std::size_t k) const {
    return exact_.error_bound + 1e-6 + 1e-15 * std::abs(exact_.mean[k]) / sd(k);
  }

  static double p_value(const GroupSpread& spread, double expected, double slack, double widening) {
    const double gap = spread.mean - expected;
    const double excess = std::copysign(std::abs(gap) - slack, gap);
    return std::abs(gap) <= slack ? 1 : spread.p_value(excess / (spread.error * widening));
  }

  const Posterior& sample_;
  const TargetMoments& exact_;
};

}  // namespace

Verdict compare(const Posterior& sample, const TargetMoments& exact) {
  const FloatingPointScope scope;
  const std::vector<std::string>& names = sample.variables;
  // A reference need not cover the derived quantities, which come last.
  if (exact.mean.empty() || exact.mean.size() > names.size()) {
    throw InputError("the sample and the reference have different numbers of variables");
  }
  if (sample.groups.size() < 2) {
    return {.reason = "errors come from the spread between chains, and there is only one"};
  }
  const MomentTests tests(sample, exact);
  Evidence evidence;
  std::string unresolved;
  for (std::size_t k = 0; k < exact.mean.size(); ++k) {
    if (!std::isnormal(exact.covariance[k][k])) {
      continue;
    }
    unresolved = unresolved.empty() && !tests.has_power(k) ? names[k] : unresolved;
    evidence.add(tests.mean_p_value(k), fmt::format("the mean of {}", names[k]));
    if (exact.light_tails) {
      evidence.add(tests.product_p_value(k, k), fmt::format("the variance of {}", names[k]));
    }
    if (exact.light_tails && k > 0 && !sample.covariance.empty() &&
        std::isnormal(exact.covariance[k - 1][k - 1])) {
      evidence.add(tests.product_p_value(k - 1, k),
                   fmt::format("the covariance of {} and {}", names[k - 1], names[k]));
    }
  }
  Verdict verdict = evidence.verdict("no variable has a variance that a double can hold");
  if (verdict.status == Verdict::Status::agrees && !unresolved.empty()) {
    return {.reason = fmt::format("the sample cannot rule out an error of a tenth of an sd in the "
                                  "mean or the sd of {}; run more chains or more steps",
                                  unresolved)};
  }
  return verdict;
}

}  // namespace tallywalk
