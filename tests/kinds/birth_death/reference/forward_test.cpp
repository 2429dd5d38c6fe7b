#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "host/kinds/birth_death/reference/laguerre_series.hpp"
#include "tests/kinds/birth_death/reference/support.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/instruction_sets.hpp"

namespace tallywalk {
namespace {

void expect_closed_form(const BirthDeath& model, const LinearRates& rates,
                        const Ensemble& ensemble) {
  const auto truth = solve(BirthDeath::linear(rates), ensemble);
  const auto exact = solve(model, ensemble);
  ASSERT_EQ(exact.method, "forward-equation");
  EXPECT_LT(exact.error_bound, 1e-10);
  for (std::size_t k = 0; k < ensemble.times.size(); ++k) {
    SCOPED_TRACE(ensemble.times[k]);
    EXPECT_LT(total_error(exact.distribution[k], truth.distribution[k]),
              exact.error_bound + truth.error_bound);
    EXPECT_NEAR(exact.mean[k], truth.mean[k], 1e-10 * truth.mean[k]);
    EXPECT_NEAR(exact.variance[k], truth.variance[k], 1e-9 * truth.variance[k]);
    EXPECT_NEAR(exact.envelope[k].fourth_moment, truth.envelope[k].fourth_moment,
                1e-7 * truth.envelope[k].fourth_moment);
    EXPECT_NEAR(exact.extinct[k], truth.extinct[k], exact.error_bound);
  }
}

void expect_closed_form(const LinearRates& rates, const Ensemble& ensemble) {
  expect_closed_form(disguised(rates), rates, ensemble);
}

TEST(Forward, MatchesTheClosedFormsOnEveryInstructionSet) {
  on_every_instruction_set([] {
    for (const LinearRates rates :
         {LinearRates{1, 0.9}, {0.5, 0.3, 0.2}, {0.7}, {0, 0.1}, {0, 0, 300}, {1, 1, 2}}) {
      expect_closed_form(rates, {.initial = 10, .times = {0, 0.01, 1, 1.01, 5}});
    }
  });
}

TEST(Forward, MatchesTheClosedFormsFromRandomStarts) {
  expect_closed_form({1, 0.9, 1}, {.initial = PoissonStart{400}, .times = {0, 0.2, 2}});
  expect_closed_form({0.1, 0.9}, {.initial = WeightedStart{{30'000, 0, 5, 9}, {1, 1, 3, 0}},
                                  .times = {0, 0.2, 1}});
}

// The peaks stay sharp, so most of the way is by uniformisation.
TEST(Forward, MatchesTheClosedFormsFromManySharpPeaks) {
  WeightedStart start;
  for (std::int64_t k = 0; k < 12; ++k) {
    start.states.push_back(200'000 + 300 * k);
    start.weights.push_back(static_cast<double>(1 + k % 3));
  }
  expect_closed_form({0.1, 0.9}, {.initial = start, .times = {0.001, 0.01, 0.02}});
  expect_closed_form({1.1, 0, 5}, {.initial = start, .times = {0.02}});
}

TEST(Forward, KeepsTheMomentsOfHeavyTailsAndOfTheLastSurvivors) {
  expect_closed_form({1, 1}, {.initial = 50, .times = {100}});
  expect_closed_form({0.5, 1}, {.initial = 5, .times = {10, 200}});
}

TEST(Forward, DoesNotDependOnTheUnitOfTime) {
  for (const double unit : {1e-45, 1e45}) {
    expect_closed_form({0, unit, 10 * unit}, {.initial = 0, .times = {30 / unit}});
  }
}

TEST(Forward, ReachesEquilibriumInFewSteps) {
  expect_closed_form({0, 1, 1000}, {.initial = 0, .times = {1, 1e3, 1e30}});
}

TEST(Forward, ManyObservationsDoNotAddToTheError) {
  Ensemble ensemble{.initial = 3};
  for (int k = 1; k <= 5000; ++k) {
    ensemble.times.push_back(k / 1000.0);
  }
  EXPECT_LT(solve(disguised({0.5, 1, 2}), ensemble).error_bound, 1e-11);
}

TEST(Forward, CopesWithStiffRates) {
  // States 1 and 2 mix at once, so the mass leaves them at half the rate of death at 1.
  const BirthDeath model{std::vector{0.0, 1e9, 0.0}, std::vector{0.0, 1e-6, 1e9}};
  const auto exact = solve(model, {.times = {2e6}});
  EXPECT_NEAR(exact.extinct[0], 1 - std::exp(-1), exact.error_bound);
  EXPECT_LT(exact.error_bound, 1e-10);
}

TEST(Forward, FollowsAWindowFarFromZero) {
  const auto exact = solve(disguised({1, 1}), {.initial = 1'000'000'000, .times = {1e-4}});
  EXPECT_NEAR(exact.mean[0], 1e9, 1e-6);
  EXPECT_NEAR(exact.variance[0], 2e5, 1e-4);
}

TEST(Forward, AmplificationBoundsTheVariationOfEveryPolynomial) {
  for (unsigned m = 1; m <= LaguerreSeries::max_terms; ++m) {
    double variation = 0;
    double before = 1;
    for (int k = 1; k <= 2000; ++k) {
      const double value = std::laguerre(m, LaguerreSeries::length * k / 2000);
      variation += std::abs(value - std::exchange(before, value));
    }
    EXPECT_LT(1 + 1.01 * variation, LaguerreSeries::amplification) << m;
  }
}

TEST(Forward, RefusesOnlyInvalidStatesThatAreReached) {
  const BirthDeath logistic{"0.8*n*(1 - n/100.5)", "0.7*n"};
  EXPECT_NO_THROW(solve(logistic, {.initial = 10, .times = {5}}));
  const auto from_above = [&] { solve(logistic, {.initial = 120, .times = {0}}); };
  EXPECT_THAT(from_above, fails_with("birth", "n = 120"));
  const auto past_list = [] { solve({std::vector{1.0, 1.0}}, {.initial = 0, .times = {0.01}}); };
  EXPECT_THAT(past_list, fails_with("lists 2 rates"));
  const auto negative_later = [] { solve({"sin(t)"}, {.initial = 0, .times = {7}}); };
  EXPECT_THAT(negative_later, fails_with("negative", "t = 3."));
}

TEST(Forward, RefusesAnExplosion) {
  EXPECT_THAT([] { solve({"n^2"}, {.times = {10}}); }, fails_with<RunError>("explodes"));
}

void expect_poisson_arrivals(const BirthDeath& model, double time, double mean) {
  const auto exact = solve(model, {.initial = 0, .times = {time / 3, time}});
  EXPECT_LT(total_error(exact.distribution[1], poisson_law(mean)), 1e-10)
      << std::get<std::string>(model.birth);
  EXPECT_LT(exact.error_bound, 1e-10);
}

TEST(ForwardInTime, FollowsSeasons) {
  expect_poisson_arrivals({"10*(1 + sin(t))"}, 4, 10 * (5 - std::cos(4)));
  expect_poisson_arrivals({"max(0, sin(t))"}, 6 * std::numbers::pi, 6);
  expect_poisson_arrivals({"t - floor(t)"}, 8, 4);
  expect_poisson_arrivals({"sqrt(t)"}, 9, 18);
  // With deaths at rate n, M' = 50 (1 + sin t) - M.
  expect_poisson_arrivals({"50*(1 + sin(t))", "n"}, 20,
                          50 + 25 * (std::sin(20) - std::cos(20)) - 25 * std::exp(-20));
}

TEST(ForwardInTime, NeverStepsOverAPulse) {
  expect_poisson_arrivals({"5000*(t > 2)*(t < 2.001)"}, 10, 5);
  expect_poisson_arrivals({"if(abs(t - 7) < 2^-10, 512, 0)"}, 1e3, 1);
  expect_poisson_arrivals({"1e3*exp(-((t - 2)/1e-3)^2)"}, 100, std::sqrt(std::numbers::pi));
  expect_poisson_arrivals({"1e3/(1 + (1e3*(t - 2))^2)"}, 9, std::atan(7e3) + std::atan(2e3));
}

TEST(ForwardInTime, FollowsATimetable) {
  auto table = std::make_shared<DataTable>();
  table->names = {"from", "to", "rate"};
  table->columns = {{0, 1, 5}, {1, 1.5, 9}, {3, 40, 0.5}};
  expect_poisson_arrivals({.birth = "sum(rate*(t >= from)*(t < to))", .data = table}, 6, 23.5);
}

TEST(ForwardInTime, FollowsASwitchThatDependsOnTheState) {
  // State 0 opens at t = 0, state 1 at t = 1, and the others after the end.
  for (const char* birth : {"t > n", "n + 10 < 10 + t"}) {
    const auto exact = solve({birth}, {.initial = 0, .times = {2}});
    EXPECT_NEAR(exact.distribution[0].at(1), std::exp(-1), 1e-11);
    EXPECT_EQ(exact.distribution[0].last(), 2);
  }
}

TEST(ForwardInTime, AChangeOfClockLeavesTheLawAlone) {
  // The clock runs at 1 + cos(t), which adds up to 2 pi.
  expect_closed_form({"0.5*n*(1 + cos(t))", "0.3*n*(1 + cos(t))"}, {0.5, 0.3},
                     {.initial = 20, .times = {2 * std::numbers::pi}});
}

// Each start loses members at its own rate, and the windows that hold them are solved apart.
TEST(Forward, ManyStartsAddUp) {
  WeightedStart start;
  for (std::int64_t k = 0; k < 300; ++k) {
    start.states.push_back(1 + 100 * k);
    start.weights.push_back(1);
  }
  const BirthDeathExact exact = solve({"0", "abs(n)"}, {.initial = start, .times = {0.01}});
  EXPECT_EQ(exact.method, "forward-equation");
  EXPECT_NEAR(exact.mean[0], 14'951 * std::exp(-0.01), 1e-7);
}

}  // namespace
}  // namespace tallywalk
