// Tests a birth-death sample against its reference. Times on one trajectory are correlated, so each
// is tested alone.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/stats/evidence.hpp"
#include "host/stats/goodness.hpp"
#include "tallywalk/birth_death.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

/// The relative error of a moment that rounding alone can explain.
constexpr double rounding = 1e-14;

class Comparison {
 public:
  Comparison(const BirthDeathSample& sample, const BirthDeathExact& exact)
      : sample_(sample), exact_(exact), draws_(static_cast<double>(sample.trajectories)) {}

  void test_time(std::size_t k) {
    const Law& law = exact_.distribution[k];
    const BoundedLaw population = bounded_population(k);
    add(mean_p_value(sample_.mean[k], draws_, population), "the mean", k);
    if (!law.values.empty()) {
      add(binned_p_value(sample_.distribution[k], law, exact_.error_bound), "the law", k);
    } else if (draws_ > 1) {
      add(variance_p_value(population, k), "the variance", k);
    }
    if (law.values.empty() || law.width > 1) {
      test_share(sample_.extinct[k], exact_.extinct[k], "the share at 0", k);
    }
    for (std::size_t end = 0; exact_.first_passage && end < sample_.ends.size(); ++end) {
      test_share(sample_.ends[end].cdf[k], exact_.first_passage->ends.at(end).cdf[k],
                 "the share that has stopped", k);
    }
  }

  Verdict verdict() const { return evidence_.verdict(); }

 private:
  void add(double p_value, const char* what, std::size_t k) {
    // A test that passes outright is never the one to be named.
    evidence_.add(p_value, p_value == 1 ? "" : fmt::format("{} at t = {}", what, exact_.times[k]));
  }

  void test_share(double share, double p, const char* what, std::size_t k) {
    add(share_p_value(share, draws_, p, exact_.error_bound), what, k);
  }

  BoundedLaw bounded_population(std::size_t k) const {
    const Histogram& seen = sample_.distribution[k];
    const double low = std::min(exact_.envelope[k].low, static_cast<double>(seen.first));
    const double high = std::max(exact_.envelope[k].high, static_cast<double>(seen.last()));
    const double error = exact_.error_bound * (high - low + 1) + rounding * exact_.mean[k];
    return {exact_.mean[k], exact_.variance[k], low, high, error};
  }

  /// Tests the mean of (N - M)^2.
  double variance_p_value(const BoundedLaw& population, std::size_t k) const {
    const auto [mean, variance, low, high, error] = population;
    const double shift = sample_.mean[k] - mean;
    const double average = sample_.variance[k] * (draws_ - 1) / draws_ + shift * shift;
    const double reach = std::max(high - mean, mean - low);
    const double spread = exact_.envelope[k].fourth_moment - variance * variance;
    return mean_p_value(average, draws_, {variance, spread, 0, reach * reach, 2 * reach * error});
  }

  const BirthDeathSample& sample_;
  const BirthDeathExact& exact_;
  double draws_;
  Evidence evidence_;
};

}  // namespace

Verdict compare(const BirthDeathSample& sample, const BirthDeathExact& exact) {
  const FloatingPointScope scope;
  if (sample.times != exact.times) {
    throw InputError("the sample and the reference have different times", "times",
                     "give simulate and solve the same times");
  }
  Comparison comparison(sample, exact);
  for (std::size_t k = 0; k < exact.times.size(); ++k) {
    comparison.test_time(k);
  }
  return comparison.verdict();
}

}  // namespace tallywalk
