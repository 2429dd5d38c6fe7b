#include "host/stats/goodness.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace tallywalk {
namespace {

using Counts = std::vector<std::uint64_t>;

Counts multinomial(std::mt19937_64& random, std::uint64_t draws, const std::vector<double>& p) {
  Counts counts;
  double rest = 1;
  for (const double share : p) {
    const double chance = counts.size() + 1 == p.size() ? 1 : std::min(1.0, share / rest);
    counts.push_back(std::binomial_distribution<std::uint64_t>(draws, chance)(random));
    draws -= counts.back();
    rest -= share;
  }
  return counts;
}

std::vector<double> geometric(double ratio, int cells) {
  std::vector<double> p(cells);
  for (int k = 0; k < cells; ++k) {
    p[k] = std::pow(ratio, k) * (1 - ratio) / (1 - std::pow(ratio, cells));
  }
  return p;
}

double binomial(int draws, double p, int k) {
  return std::exp(std::lgamma(draws + 1) - std::lgamma(k + 1) - std::lgamma(draws - k + 1) +
                  k * std::log(p) + (draws - k) * std::log1p(-p));
}

// Two cells allow the chance of every level to be added up exactly, however far out it is.
TEST(Goodness, PValuesHoldFarIntoTheTail) {
  for (const auto& [draws, p] : {std::pair{3, 0.5}, {41, 0.5}, {2000, 0.0101}, {2000, 1e-5}}) {
    for (const double level : {1e-2, 1e-3, 1e-7, 1e-9, 1e-12}) {
      double by_law = 0;
      double by_share = 0;
      for (int k = 0; k <= draws; ++k) {
        const Counts counts = {static_cast<std::uint64_t>(k),
                               static_cast<std::uint64_t>(draws - k)};
        const double chance = binomial(draws, p, k);
        by_law += law_p_value(counts, std::vector{p, 1 - p}, 0) <= level ? chance : 0;
        by_share += share_p_value(1.0 * k / draws, draws, p, 0) <= level ? chance : 0;
      }
      EXPECT_LE(by_law, level) << draws << " " << p;
      EXPECT_LE(by_share, level) << draws << " " << p;
    }
  }
}

// 60 or more of 4,000 under a true 1% has a chance of 0.002.
TEST(Goodness, IsCalibratedButNotBlind) {
  std::mt19937_64 random(1);
  for (const auto& [draws, ratio] : {std::pair{30, 0.5}, {2500, 0.99}, {100'000, 0.8}}) {
    const std::vector<double> p = geometric(ratio, 100);
    int small = 0;
    for (int repeat = 0; repeat < 4000; ++repeat) {
      small += law_p_value(multinomial(random, draws, p), p, 0) <= 0.01;
    }
    EXPECT_LT(small, 60) << draws;
    EXPECT_TRUE(small > 5 || draws < 100) << draws;
  }
}

TEST(Goodness, CatchesASmoothFaultAmongManyCells) {
  std::mt19937_64 random(2);
  const Counts counts = multinomial(random, 1'000'000, geometric(1 - 1.01e-3, 20'000));
  EXPECT_LT(law_p_value(counts, geometric(1 - 1e-3, 20'000), 0), 1e-6);
}

TEST(Goodness, CatchesVisitsToACellThatShouldHaveNone) {
  const Counts counts = {500'000, 2, 499'998};
  EXPECT_LT(law_p_value(counts, std::vector{0.5, 0.0, 0.5}, 1e-13), 1e-9);
  EXPECT_GT(law_p_value(counts, std::vector{0.5, 0.0, 0.5}, 1e-6), 0.1);
}

TEST(Goodness, MeanTestIsNearlyNormalForALargeSample) {
  const BoundedLaw law{.mean = 10, .variance = 4, .low = 0, .high = 40};
  EXPECT_NEAR(std::log(mean_p_value(10.01, 1e6, law) / 2), -12.5, 0.4);
  EXPECT_NEAR(std::log(mean_p_value(9.99, 1e6, law) / 2), -12.5, 0.4);
  EXPECT_EQ(mean_p_value(3.5, 2, {3, 0, 3, 3}), 0);
  EXPECT_EQ(mean_p_value(3, 2, {3, 0, 3, 3}), 1);
}

}  // namespace
}  // namespace tallywalk
