// Compares the moments of real-valued chains with those of their target.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/stats/evidence.hpp"
#include "host/stats/groups.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk {
namespace {

/// Works in each variable's exact standard deviation, about its exact mean.
class MomentTests {
 public:
  MomentTests(const Posterior& sample, const TargetMoments& exact)
      : sample_(sample), exact_(exact) {}

  double sd(std::size_t k) const { return std::sqrt(exact_.covariance[k][k]); }

  double mean_p_value(std::size_t k) const {
    const GroupSpread spread(sample_.groups, [&](const GroupAverages& group) {
      return group.deviation[k] / sd(k) + offset(k);
    });
    return p_value(spread, 0, slack(k), 1);
  }

  /// For k = j or k = j + 1.
  double product_p_value(std::size_t j, std::size_t k) const {
    const GroupSpread spread(sample_.groups, [&](const GroupAverages& group) {
      return (j == k ? group.square : group.product)[j] / sd(j) / sd(k) +
             group.deviation[j] / sd(j) * offset(k) + group.deviation[k] / sd(k) * offset(j) +
             offset(j) * offset(k);
    });
    // A sample that has missed the tails is narrow, and so is its own estimate of its error.
    const double narrowness = std::max(1.0, 1 / std::sqrt(square(j) * square(k)));
    return p_value(spread, exact_.covariance[j][k] / sd(j) / sd(k), slack(j) + slack(k),
                   narrowness);
  }

 private:
  double offset(std::size_t k) const { return (sample_.mean[k] - exact_.mean[k]) / sd(k); }
  double square(std::size_t k) const {
    return sample_.covariance[k][k] / exact_.covariance[k][k] + offset(k) * offset(k);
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
  const std::vector<std::string>& names = sample.variables;
  if (exact.mean.size() != names.size()) {
    throw InputError("the sample and the reference have different numbers of variables");
  }
  if (sample.groups.size() < 2) {
    return {.reason = "errors come from the spread between chains, and there is only one"};
  }
  const MomentTests tests(sample, exact);
  Evidence evidence;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (!std::isnormal(exact.covariance[k][k])) {
      continue;
    }
    evidence.add(tests.mean_p_value(k), fmt::format("the mean of {}", names[k]));
    if (exact.light_tails) {
      evidence.add(tests.product_p_value(k, k), fmt::format("the variance of {}", names[k]));
    }
    if (exact.light_tails && k > 0 && std::isnormal(exact.covariance[k - 1][k - 1])) {
      evidence.add(tests.product_p_value(k - 1, k),
                   fmt::format("the covariance of {} and {}", names[k - 1], names[k]));
    }
  }
  return evidence.verdict("no variable has a variance that a double can hold");
}

}  // namespace tallywalk
