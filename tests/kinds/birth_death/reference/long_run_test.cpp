#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "tests/kinds/birth_death/reference/support.hpp"

namespace tallywalk {
namespace {

using testing::HasSubstr;

FirstPassage passage(const BirthDeath& model, Start start, std::vector<std::int64_t> stops,
                     double time = 1) {
  const Ensemble ensemble{
      .initial = std::move(start), .times = {time}, .stop_at = std::move(stops)};
  return *solve(model, ensemble).first_passage;
}

BirthDeathExact long_run(const BirthDeath& model, Start start) {
  return solve(model, {.initial = std::move(start), .times = {0, 1}, .stationary = true});
}

auto geometric_from(double first, double ratio) {
  return [=](double j) { return j < first ? 0 : (1 - ratio) * std::pow(ratio, j - first); };
}

TEST(FirstPassage, DeathsAloneTakeTheHarmonicNumber) {
  const FirstPassage found = passage({"0", "n"}, 4, {0});
  EXPECT_EQ(found.probability, 1);
  EXPECT_NEAR(found.mean, 1 + 1 / 2.0 + 1 / 3.0 + 1 / 4.0, 1e-14);
  EXPECT_NEAR(found.cdf[0], std::pow(1 - std::exp(-1), 4), 1e-15);
}

TEST(FirstPassage, GamblersRuinHasItsKnownOddsAndTimes) {
  const FirstPassage found = passage({"1", "1"}, 13, {10, 20});
  EXPECT_NEAR(found.ends[1].probability, 0.3, 1e-14);
  EXPECT_NEAR(found.mean, 3 * 7 / 2.0, 1e-13);
  EXPECT_NEAR(found.ends[1].mean, (100 - 9) / 6.0, 1e-13);
  EXPECT_NEAR(found.cdf[0], found.ends[0].cdf[0] + found.ends[1].cdf[0], 1e-15);
}

TEST(FirstPassage, StartsMayLieOnEitherSideOrAtTheStop) {
  const FirstPassage found = passage({"2"}, WeightedStart{{2, 5, 9}, {1, 1, 2}}, {5});
  EXPECT_DOUBLE_EQ(found.probability, 0.5);
  EXPECT_DOUBLE_EQ(found.mean, 0.75);
  EXPECT_NEAR(found.cdf[0], 0.25 + 0.25 * (1 - 5 * std::exp(-2)), 1e-12);
  EXPECT_TRUE(std::isnan(passage({"2"}, 9, {5}).mean));
}

// Given extinction, a growing population has its two rates swapped.
TEST(FirstPassage, AGrowingPopulationMayEscape) {
  const FirstPassage found = passage({"2*n", "n"}, 1, {0});
  EXPECT_NEAR(found.probability, 0.5, 1e-15);
  EXPECT_NEAR(found.mean, std::log(2), 1e-14);
  EXPECT_NEAR(passage({"2*n", "n"}, PoissonStart{3}, {0}).probability, std::exp(-1.5), 1e-14);
}

TEST(FirstPassage, RecurrenceMatchesTheClosedForm) {
  for (const LinearRates rates : {LinearRates{2, 1}, {0.99, 1}, {0, 3}}) {
    for (const Start& start : {Start{2000}, {PoissonStart{3}}, {WeightedStart{{0, 7}, {1, 9}}}}) {
      const FirstPassage truth = passage(BirthDeath::linear(rates), start, {0});
      const FirstPassage found = passage(disguised(rates), start, {0});
      EXPECT_NEAR(found.probability, truth.probability, 1e-14);
      EXPECT_NEAR(found.mean / truth.mean, 1, 1e-12);
    }
  }
  EXPECT_NEAR(passage({"0", "n"}, 1'000'000'000, {0}, 0).mean,
              std::log(1e9) + std::numbers::egamma + 5e-10, 1e-13);
}

TEST(FirstPassage, ADistantCeilingMakesExtinctionSureHoweverLate) {
  const FirstPassage found = passage({"2*n*(1 - n/1e5)", "n"}, 10, {0});
  EXPECT_EQ(found.probability, 1);
  EXPECT_TRUE(std::isinf(found.mean));
  // The large-N form: sqrt(2 pi/N) R/(R - 1)^2 exp(N (log R - 1 + 1/R)), if it gets established.
  const double established =
      std::log(std::sqrt(2 * std::numbers::pi / 1e5) * 2) + 1e5 * (std::log(2) - 0.5);
  EXPECT_NEAR(found.log_mean, established + std::log1p(-1.0 / 1024), 1e-3);
}

TEST(FirstPassage, ACeilingOneStateWideIsNoticed) {
  EXPECT_EQ(passage({"2*n*(n != 12345)", "n"}, 1, {0}).probability, 1);
  std::vector<double> births(3000, 2.0);
  births[1234] = 0;
  EXPECT_EQ(passage({births, "1"}, 1, {0}).probability, 1);
  // Rates that turn every few states, for ever, must not hold up the search.
  EXPECT_NO_THROW(passage({"1 + sin(n)/2", "1.3"}, 1, {0}));
}

TEST(FirstPassage, BalancedRatesAreDecidedByTheirTails) {
  const FirstPassage critical = passage({"abs(n)", "n"}, 5, {0});
  EXPECT_EQ(critical.probability, 1);
  EXPECT_TRUE(std::isinf(critical.mean) && std::isinf(critical.log_mean));
  // The odds of death over birth multiply to 2/((n + 1)(n + 2)), whose sum is 2.
  EXPECT_NEAR(passage({"n + 2", "n"}, 3, {0}).probability, 0.25, 1e-11);
  // The mean from 1 is the sum of 1/n^2.
  EXPECT_NEAR(passage({"n^2", "n^2"}, 1, {0}, 0).mean, std::numbers::pi * std::numbers::pi / 6,
              1e-10);
}

TEST(FirstPassage, SaysWhyItIsNotKnown) {
  for (const auto& [birth, reason] : {std::pair{"1 + sin(t)", "depend on t"},
                                      {"2*n*(1 - n/1e12)", "more than"},
                                      {"n*(50.5 - n)/5", "n = 51"}}) {
    const auto exact = solve({birth, "n"}, {.times = {0.01}, .stop_at = {0}});
    EXPECT_TRUE(std::isnan(exact.first_passage->probability));
    EXPECT_GT(exact.first_passage->cdf[0], 0);
    EXPECT_THAT(all_notes(exact), HasSubstr(reason));
  }
}

TEST(LongRun, ImmigrationAndDeathSettleOnAPoisson) {
  const auto exact = long_run({"3", "n"}, 0);
  EXPECT_LT(total_error(*exact.stationary, poisson_law(3)), 1e-14);
  EXPECT_NEAR(exact.distance[0], 1 - std::exp(-3), 1e-14);
  const double apart = total_error(exact.distribution[1], poisson_law(3)) / 2;
  EXPECT_NEAR(exact.distance[1], apart, 1e-12);
  EXPECT_FALSE(exact.quasi_stationary);
  EXPECT_THAT(all_notes(exact), HasSubstr("never absorbed"));
}

TEST(LongRun, SaysWhyThereIsNoLimit) {
  for (const auto& [birth, death, reason] : {std::tuple{"2", "1", "without bound"},
                                             {"2*n", "n", "without bound"},
                                             {"1", "0", "without bound"},
                                             {"1", "1", "ever wider"},
                                             {"n + 1", "n", "ever wider"},
                                             {"1 + sin(t)", "n", "depend on t"}}) {
    const auto exact = long_run({birth, death}, 3);
    EXPECT_FALSE(exact.stationary || exact.quasi_stationary);
    EXPECT_THAT(all_notes(exact), HasSubstr(reason));
  }
}

TEST(LongRun, ClassesAreWeightedByTheChanceOfEndingInThem) {
  // From 1 the process dies, or enters the class {2, 3} for good.
  const auto exact =
      long_run({std::vector{0.0, 3.0, 1.0, 0.0}, std::vector{0.0, 1.0, 0.0, 2.0}}, 1);
  EXPECT_THAT(exact.stationary->values,
              testing::Pointwise(testing::DoubleEq(), {0.25, 0.0, 0.5, 0.25}));
  EXPECT_DOUBLE_EQ(exact.quasi_stationary->at(2), 2.0 / 3);
}

TEST(LongRun, SurvivorsOfADecliningPopulationAreGeometric) {
  for (const std::int64_t start : {1, 5000}) {
    const auto exact = long_run({"0.9*n", "n"}, start);
    EXPECT_EQ(exact.stationary->values, std::vector{1.0});
    EXPECT_LT(total_error(*exact.quasi_stationary, geometric_from(1, 0.9)), 1e-11);
  }
  EXPECT_NEAR(long_run({"0", "1"}, 200).quasi_stationary->at(1), 1, 1e-8);
  EXPECT_FALSE(long_run({"n", "n"}, 3).quasi_stationary);
  EXPECT_THAT(all_notes(long_run({"n", "2*n"}, 0)), HasSubstr("from the start"));
}

TEST(LongRun, SurvivorsOfARandomWalkAreNegativeBinomial) {
  const auto exact = long_run({"0.25*(n > 0)", "1"}, 3);
  const auto truth = [](double j) { return j * std::pow(0.5, j + 1); };
  EXPECT_LT(total_error(*exact.quasi_stationary, truth), 1e-8);
}

TEST(LongRun, AnEstablishedPopulationSitsAtItsQuasiStationaryLaw) {
  for (const char* birth : {"2*n*(1 - n/100)", "2*n*(1 - n/10000)"}) {
    const auto exact = solve({birth, "n"}, {.initial = 50, .times = {100}, .stationary = true});
    const auto given_survival = [&](std::int64_t j) {
      return j == 0 ? 0 : exact.distribution[0].at(j) / (1 - exact.extinct[0]);
    };
    EXPECT_LT(total_error(*exact.quasi_stationary, given_survival), 1e-10);
  }
}

}  // namespace
}  // namespace tallywalk
