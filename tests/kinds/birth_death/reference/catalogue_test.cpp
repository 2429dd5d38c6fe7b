#include <gtest/gtest.h>

#include <cmath>

#include "tests/kinds/birth_death/reference/support.hpp"

namespace tallywalk {
namespace {

BirthDeathExact solved(const std::string& name, Parameters parameters, Ensemble ensemble = {}) {
  ensemble.times = {0.1};
  ensemble.stationary = true;
  return solve(BirthDeath::named(name, std::move(parameters)), ensemble);
}

double extinction_time(const std::string& name, Parameters parameters, std::int64_t start = 1) {
  return solved(name, std::move(parameters), {.initial = start, .stop_at = {0}})
      .first_passage->mean;
}

/// The mean time to extinction from 1 with mu = 1, where term(k) is the product of the births a
/// head at 1, ..., k - 1.
template <class Term>
double series(Term term) {
  double sum = 0;
  for (int k = 1; k < 60; ++k) {
    sum += term(static_cast<double>(k)) / k;
  }
  return sum;
}

// The values for the logistic and SIS models are from 80-digit arithmetic.
TEST(Catalogue, LogisticAndSisDieOutAtTheirKnownTimes) {
  EXPECT_NEAR(extinction_time("logistic", {{"lambda", 1.5}, {"mu", 1}, {"K", 50}}),
              31.744037258934491, 1e-11);
  EXPECT_NEAR(extinction_time("sis", {{"beta", 2}, {"gamma", 1}, {"N", 1000}}, 1000) /
                  1.2152351693970969e83,
              1, 1e-11);
}

TEST(Catalogue, CrowdedPopulationsDieOutAtTheirKnownTimes) {
  // Births a head of 2/(1 + k) multiply to 2^(k - 1)/k!, whose series is (Ei(2) - gamma - log 2)/2.
  EXPECT_NEAR(extinction_time("beverton-holt", {{"lambda", 2}, {"mu", 1}, {"K", 1}}),
              (std::expint(2.0) - 0.57721566490153286 - std::log(2)) / 2, 1e-13);
  EXPECT_NEAR(extinction_time("ricker", {{"lambda", 2}, {"mu", 1}, {"K", 5}}),
              series([](double k) { return std::pow(2, k - 1) * std::exp(-k * (k - 1) / 10); }),
              1e-13);
  EXPECT_NEAR(extinction_time("hassell", {{"lambda", 9}, {"mu", 1}, {"K", 1}, {"c", 2}}),
              series([](double k) { return std::pow(std::pow(3, k - 1) / std::tgamma(k + 1), 2); }),
              1e-13);
  // So steep that births a head are 2 at n = 1, half of that at K = 2, and 0 above.
  EXPECT_NEAR(
      extinction_time("maynard-smith-slatkin", {{"lambda", 2}, {"mu", 1}, {"K", 2}, {"c", 200}}),
      1 + 2.0 / 2 + 2.0 / 3, 1e-13);
}

TEST(Catalogue, MoranFixesWithItsKnownChanceAndTime) {
  const auto fitter = solved("moran", {{"r", 1.1}, {"N", 50}});
  EXPECT_NEAR(fitter.stationary->at(50), (1 - 1 / 1.1) / (1 - std::pow(1.1, -50)), 1e-14);
  const auto neutral = solved("moran", {{"r", 1}, {"N", 50}}, {.stop_at = {0, 50}});
  EXPECT_NEAR(neutral.first_passage->ends[1].mean, 49, 1e-11);
}

TEST(Catalogue, QueuesHaveTheirKnownStationaryLaws) {
  const auto law = [](const std::string& name, Parameters parameters) {
    return *solved(name, std::move(parameters)).stationary;
  };
  EXPECT_NEAR(law("mm1", {{"lambda", 3}, {"mu", 4}}).at(2), 0.25 * 0.75 * 0.75, 1e-15);
  // With two servers at load rho, the system is empty (1 - rho)/(1 + rho) of the time.
  EXPECT_NEAR(law("mmc", {{"lambda", 3}, {"mu", 2}, {"c", 2}}).at(0), 1.0 / 7, 1e-15);
  // Erlang's loss formula.
  EXPECT_NEAR(law("mmck", {{"lambda", 2}, {"mu", 1}, {"c", 3}, {"K", 3}}).at(3), 4.0 / 19, 1e-15);
  EXPECT_LT(total_error(law("mm-infinity", {{"lambda", 6}, {"mu", 2}}), poisson_law(3)), 1e-14);
  // Deaths at 2, 3, 4, ... give weights 1/(n + 1)!, which add up to e - 1.
  EXPECT_NEAR(law("erlang-a", {{"lambda", 1}, {"mu", 2}, {"c", 1}, {"theta", 1}}).at(0),
              1 / std::expm1(1), 1e-15);
}

}  // namespace
}  // namespace tallywalk
