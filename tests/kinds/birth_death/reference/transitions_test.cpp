#include <gmock/gmock.h>

#include <cmath>

#include "tests/kinds/birth_death/reference/support.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/instruction_sets.hpp"

namespace tallywalk {
namespace {

double log_p(const BirthDeath& model, const Transition& transition) {
  return solve(model, {.transitions = {transition}}).transitions.at(0).log_p;
}

struct Case {
  LinearRates rates;
  Transition transition;
  double log_p;
};

// From 80-digit arithmetic.
const Case linear_cases[] = {
    {{0.5, 0.3, 0.2}, {5, 100, 1}, -85.224403376207954},
    {{1, 3}, {25, 35, 2}, -34.551653410496308},
    {{1, 0.5}, {200, 1000, 1}, -172.06605312433010},
    {{1, 1}, {1, 1100, 1}, -763.15504579649979},
    {{1.000000000001, 1}, {100, 0, 5}, -18.232155679437133},
    {{0.5, 0, 1.5}, {10, 55, 3}, -3.5770103794371791},
    {{0, 1}, {1000, 1000, 1}, -1000},
    {{0, 0, 3}, {5, 305, 2}, -883.37800917665149},
    {{1e-12, 1, 5}, {20, 10, 1}, -1.9512302056096997},
    {{0.5, 0.3, 0.2}, {10, 40, 1e-12}, -829.98980199758162},
    {{1, 1, 1}, {5, 6, 1e-100}, -228.46674983017651},
    {{0.5, 1, 2}, {1000, 3, 100}, -1.8562979903656262},
    {{1, 0.5}, {10, 1, 100}, -55.322033893165353},
    {{1, 2, 1e-10}, {0, 10, 1}, -34.813988733018912},
};

TEST(Transitions, ClosedFormHoldsFarIntoTheTails) {
  for (const auto& [rates, transition, truth] : linear_cases) {
    EXPECT_NEAR(log_p(BirthDeath::linear(rates), transition), truth, 1e-11);
  }
  EXPECT_NEAR(log_p(BirthDeath::linear({2, 2.1}), {3000, 1, 1}), -1114.2839790749109, 1e-10);
  EXPECT_NEAR(log_p(BirthDeath::linear({1, 0.5, 0.25}), {3, 1000, 2000}), -258.72166107856407,
              1e-10);
}

TEST(Transitions, AnyRatesHoldFarIntoTheTails) {
  for (const auto& [rates, transition, truth] : linear_cases) {
    EXPECT_NEAR(log_p(disguised(rates), transition), truth, 1e-8);
  }
}

TEST(Transitions, MatchTheBesselSeriesOfAQueueOnEveryInstructionSet) {
  on_every_instruction_set([] {
    EXPECT_NEAR(log_p({"1", "1"}, {20, 200, 400}), std::log(2.4331444163022345e-11), 1e-9);
    EXPECT_NEAR(log_p({"0.1", "1"}, {500, 500, 300}), std::log(3.5198695692423931e-63), 1e-9);
    EXPECT_NEAR(log_p({"1.5", "1"}, {100, 0, 200}), std::log(4.4501992808496219e-20), 1e-9);
  });
}

TEST(Transitions, WhatCannotHappenHasProbabilityZero) {
  for (const BirthDeath& model : {BirthDeath::linear({.lambda = 1}), disguised({.lambda = 1})}) {
    EXPECT_EQ(log_p(model, {5, 4, 1}), -INFINITY);
    EXPECT_EQ(log_p(model, {0, 1, 1}), -INFINITY);
    EXPECT_EQ(log_p(model, {5, 6, 0}), -INFINITY);
    EXPECT_EQ(log_p(model, {5, 5, 0}), 0);
    EXPECT_EQ(log_p(model, {0, 0, 1}), 0);
  }
}

TEST(Transitions, StoppingHoldsTheProcess) {
  const auto exact = solve({"2"}, {.stop_at = {1}, .transitions = {{0, 1, 1}, {0, 2, 1}}});
  EXPECT_NEAR(exact.transitions[0].p, -std::expm1(-2), 1e-10);
  EXPECT_EQ(exact.transitions[1].p, 0);
}

TEST(Transitions, LongTimesAndRatesInTimeUseTheForwardEquation) {
  EXPECT_NEAR(log_p({"0.5", "1"}, {3, 2, 1e15}), std::log(0.125), 1e-9);
  EXPECT_NEAR(log_p({"2*t"}, {3, 5, 1}), -1 - std::log(2), 1e-9);
}

TEST(Transitions, AreRefusedPastTheirCostOrTheirRates) {
  EXPECT_THAT([] { log_p({"0.5", "1"}, {3, 200, 1e15}); }, fails_with<RunError>("3e+10"));
  EXPECT_THAT([] { log_p({"0.5", "1"}, {0, 1'000'000'000'000, 1}); }, fails_with<RunError>("cost"));
  EXPECT_THAT([] { log_p({"2*t"}, {3, 50, 1}); }, fails_with<RunError>("too rare"));
  EXPECT_THAT([] { log_p({"5.5 - n"}, {3, 4, 1}); }, fails_with("negative", "n = 6"));
}

}  // namespace
}  // namespace tallywalk
