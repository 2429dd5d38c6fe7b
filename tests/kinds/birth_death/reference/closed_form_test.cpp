#include <gmock/gmock.h>

#include <cmath>

#include "host/kinds/birth_death/reference/linear_law.hpp"
#include "tests/kinds/birth_death/reference/support.hpp"

namespace tallywalk {
namespace {

using testing::HasSubstr;

TEST(ClosedForm, ArrivalsArePoisson) {
  const auto exact = solve(BirthDeath::linear({.a = 2.5}), {.initial = 0, .times = {0, 4}});
  EXPECT_EQ(exact.method, "closed-form");
  EXPECT_EQ(exact.distribution[0].values, std::vector{1.0});
  EXPECT_LT(total_error(exact.distribution[1], poisson_law(10)), exact.error_bound);
  EXPECT_DOUBLE_EQ(exact.mean[1], 10);
  EXPECT_DOUBLE_EQ(exact.variance[1], 10);
  EXPECT_DOUBLE_EQ(exact.extinct[1], std::exp(-10));
  EXPECT_DOUBLE_EQ(exact.envelope[1].fourth_moment, 10 + 3 * 100);
  EXPECT_EQ(exact.quantiles[0][1], 4);
  EXPECT_EQ(exact.quantiles[2][1], 10);
  EXPECT_EQ(exact.quantiles[4][1], 17);
}

TEST(ClosedForm, YuleFromOneIsGeometric) {
  const auto exact = solve(BirthDeath::linear({.lambda = 0.7}), {.times = {3}});
  const double q = std::exp(-2.1);
  EXPECT_EQ(exact.distribution[0].first, 1);
  EXPECT_LT(
      total_error(exact.distribution[0], [&](double j) { return q * std::pow(1 - q, j - 1); }),
      exact.error_bound);
}

TEST(ClosedForm, DeathsThinAPoissonStart) {
  const auto exact =
      solve(BirthDeath::linear({.mu = 0.5}), {.initial = PoissonStart{2e4}, .times = {2}});
  EXPECT_LT(total_error(exact.distribution[0], poisson_law(2e4 / std::exp(1))), exact.error_bound);
}

TEST(ClosedForm, HoldsWhereBirthsBalanceDeaths) {
  const auto exact = solve(BirthDeath::linear({1, 1}), {.initial = 50, .times = {100}});
  EXPECT_DOUBLE_EQ(exact.mean[0], 50);
  EXPECT_NEAR(exact.variance[0], 2 * 50 * 100, 1e-10);
  EXPECT_NEAR(exact.extinct[0], std::pow(100.0 / 101, 50), 1e-14);
}

TEST(ClosedForm, RecurrencesMatchTheSumOverSurvivingFamilies) {
  for (const LinearRates rates : {LinearRates{1, 0.9},
                                  {2, 2.1, 0.7},
                                  {0.5, 0, 1.5},
                                  {0, 1, 50},
                                  {1e-12, 1, 5},
                                  {0.01, 1, 500},
                                  {1, 1, 0.5},
                                  {0, 1},
                                  {3, 0.1}}) {
    for (const double time : {1e-100, 1e-5, 0.1, 0.5, 1.0, 1.2}) {
      for (const std::int64_t start : {0, 1, 7, 400}) {
        const auto exact = solve(BirthDeath::linear(rates), {.initial = start, .times = {time}});
        const LinearLaw law(rates, time);
        const auto truth = [&](std::int64_t j) { return std::exp(law.log_transition(start, j)); };
        EXPECT_LT(total_error(exact.distribution[0], truth), exact.error_bound)
            << rates.lambda << " " << rates.mu << " " << rates.a << " " << time << " " << start;
      }
    }
  }
}

TEST(ClosedForm, ABillionIndividualsGetABinnedLaw) {
  const LinearRates rates{1, 0.9};
  for (const double time : {0.5, 5.0}) {
    const auto exact =
        solve(BirthDeath::linear(rates), {.initial = 1'000'000'000, .times = {time}});
    const Law& law = exact.distribution[0];
    EXPECT_GT(law.values.size(), 32'768);
    EXPECT_LE(law.values.size(), 65'536);
    EXPECT_EQ(law.first % law.width, 0);
    const std::int64_t first = law.first + law.width * (std::ssize(law.values) / 3);
    double truth = 0;
    for (std::int64_t j = first; j < first + law.width; ++j) {
      truth += std::exp(LinearLaw(rates, time).log_transition(1'000'000'000, j));
    }
    EXPECT_NEAR(law.at(first) / truth, 1, 1e-9);
  }
}

TEST(ClosedForm, MomentsOutliveALawThatIsTooWide) {
  const auto exact = solve(BirthDeath::linear({.lambda = 1}), {.times = {1, 25}});
  EXPECT_FALSE(exact.distribution[0].values.empty());
  EXPECT_TRUE(exact.distribution[1].values.empty());
  EXPECT_DOUBLE_EQ(exact.mean[1], std::exp(25));
  EXPECT_NEAR(exact.variance[1] / (std::exp(25) * std::expm1(25)), 1, 1e-14);
  EXPECT_TRUE(std::isnan(exact.quantiles[2][1]));
  EXPECT_THAT(all_notes(exact), HasSubstr("moments"));
}

TEST(ClosedForm, OverflowGivesInfiniteMomentsAndARightChanceOfExtinction) {
  const auto exact = solve(BirthDeath::linear({2, 1}), {.initial = 3, .times = {1000}});
  EXPECT_TRUE(std::isinf(exact.mean[0]) && std::isinf(exact.variance[0]));
  EXPECT_DOUBLE_EQ(exact.extinct[0], 0.125);
  EXPECT_EQ(solve(BirthDeath::linear({2, 1}), {.initial = 0, .times = {1000}}).mean[0], 0);
}

}  // namespace
}  // namespace tallywalk
