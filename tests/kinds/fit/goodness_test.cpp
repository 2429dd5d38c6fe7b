#include "host/kinds/fit/reference/goodness.hpp"

#include <gmock/gmock.h>

#include <boost/random/binomial_distribution.hpp>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <cmath>
#include <numeric>

#include "tests/support/fits.hpp"

namespace tallywalk {
namespace {

/// Fits arrivals to counts of immigration and death around this mean, of which a share is seen.
double p_value_of_queue(double mean, double seen, int length, boost::random::mt19937& random) {
  const double stays = std::exp(-0.5);
  std::vector<double> times(length);
  std::iota(times.begin(), times.end(), 0);
  std::vector<double> values;
  for (int n = static_cast<int>(mean); values.size() < times.size();) {
    values.push_back(
        seen < 1 ? std::round(boost::random::binomial_distribution(n, seen)(random) / seen) : n);
    n = boost::random::binomial_distribution(n, stays)(random) +
        boost::random::poisson_distribution(mean * (1 - stays))(random);
  }
  const Fit fit{{"a", "0.5*n"}, counts(times, values), {"a ~ uniform(0, 500)"}};
  FitResult result;
  result.maximum_likelihood = maximum_likelihood(fit);
  assess_fit(FitModel(fit), result);
  return result.goodness.p_value;
}

// Each bound is passed with a chance under 1e-3 if the p-values are uniform.
TEST(Goodness, IsCalibratedOnCountsThatTheModelMade) {
  boost::random::mt19937 random(1);
  for (const double mean : {3, 200}) {
    int small = 0;
    int below_half = 0;
    for (int trial = 0; trial < 100; ++trial) {
      const double p = p_value_of_queue(mean, 1, 15, random);
      small += p < 0.05 ? 1 : 0;
      below_half += p < 0.5 ? 1 : 0;
    }
    EXPECT_LE(small, 13) << mean;
    EXPECT_NEAR(below_half, 50, 17) << mean;
  }
}

TEST(Goodness, RejectsCountsThatWereScaledUpFromASample) {
  boost::random::mt19937 random(2);
  EXPECT_LT(p_value_of_queue(200, 0.2, 40, random), Goodness::level);
}

TEST(Goodness, IsCalibratedInTheTailOnNormalResiduals) {
  boost::random::mt19937 random(3);
  int small = 0;
  for (int trial = 0; trial < 10'000; ++trial) {
    std::vector<double> residuals(30);
    std::ranges::generate(residuals, [&] { return boost::random::normal_distribution()(random); });
    small += test_residuals({residuals}, 0).p_value < 0.01 ? 1 : 0;
  }
  EXPECT_NEAR(small, 100, 40);
}

TEST(Goodness, SeesAnOutlierAndACorrelationThatTheSpreadHides) {
  std::vector<double> alternating(100);
  std::ranges::generate(alternating, [sign = 1.0]() mutable { return sign = -sign; });
  EXPECT_THAT(test_residuals({alternating}, 1).reason, testing::HasSubstr("correlation"));
  std::vector<double> spiked(100);
  std::ranges::generate(spiked, [k = 0]() mutable { return ++k % 4 < 2 ? 0.8 : -0.8; });
  spiked[40] = 6;
  EXPECT_TRUE(test_residuals({spiked}, 1).rejects());
  EXPECT_TRUE(std::isnan(test_residuals({{0.3, 2}}, 2).p_value));
}

}  // namespace
}  // namespace tallywalk
