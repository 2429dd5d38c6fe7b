#include <gtest/gtest.h>

#include <cmath>

#include "host/kinds/birth_death/sampling/rate_window.hpp"

namespace tallywalk {
namespace {

/// The form that the CPU is given for the states from 0 to `highest`.
kernels::CpuRates form_of(const char* birth, const char* death, int highest) {
  const Process process({birth, death});
  const Ensemble ensemble{.times = {3}};
  const EventTables tables(process, ensemble, {});
  RateWindow window(tables, 1);
  EXPECT_TRUE(window.widen_to(highest));
  return window.cpu_rates();
}

TEST(RateWindow, PolynomialsGoToRegistersAndTheRestToTables) {
  using namespace kernels;
  EXPECT_TRUE(std::holds_alternative<LineRates>(form_of("0.3*n + 0.1", "0.7*n", 500'000)));
  EXPECT_TRUE(std::holds_alternative<QuadraticRates>(form_of("0.8*n*(1 - n/777)", "n", 777)));
  EXPECT_TRUE(std::holds_alternative<QuadraticRates>(form_of("n", "n*(n + 4)/90", 5000)));
  EXPECT_TRUE(std::holds_alternative<TabledRates>(form_of("n*exp(-n/1e3)", "n", 100)));
  EXPECT_TRUE(std::holds_alternative<TabledRates>(form_of("min(n, 300)", "n", 400)));
  EXPECT_TRUE(std::holds_alternative<TabledRates>(form_of("1", "2", 10)));
}

TEST(FloatRates, StayWithinTheirBoundBesideARoot) {
  const Process process({"max(0, 0.8*n*(1 - n/1000.3))", "0.4*n"});
  const FloatRates rates(process, {1});
  for (int n = 0; n < 1100; ++n) {
    const double exact = process.rates(n).birth;
    ASSERT_LE(std::abs(rates.at(n).rates.first - exact), 0x1p-21 * exact) << n;
  }
}

TEST(StartTable, CutsFollowTheWeightsAndSkipZeros) {
  const StartTable table({{7, 3}, {2, 1}, {5, 0}, {9, 0}});
  EXPECT_EQ(table.states, (std::vector<std::int64_t>{2, 7}));
  EXPECT_EQ(table.cuts, std::vector<std::uint64_t>{std::uint64_t{1} << 62});
  EXPECT_EQ(table.mode, 7);
}

TEST(StartTable, TinyWeightsKeepTheirChanceAnywhereInTheLaw) {
  const StartTable table({{0, 1e-15}, {1, 0.3}, {2, 2e-15}, {3, 0.7}, {4, 3e-15}});
  ASSERT_EQ(table.cuts.size(), 4);
  EXPECT_NEAR(table.cuts[0] * 0x1p-64, 1e-15, 1e-19);
  EXPECT_NEAR((table.cuts[2] - table.cuts[1]) * 0x1p-64, 2e-15, 1e-19);
  EXPECT_NEAR(-table.cuts[3] * 0x1p-64, 3e-15, 1e-19);
}

TEST(StartTable, PoissonHasItsDistributionFunction) {
  const StartTable table(start_weights(PoissonStart{2}));
  EXPECT_NEAR(table.cuts[2] * 0x1p-64, 5 * std::exp(-2), 1e-15);
  const double rare = std::exp(21 * std::log(2) - 2 - std::lgamma(22));
  EXPECT_NEAR((table.cuts[21] - table.cuts[20]) * 0x1p-64, rare, 1e-4 * rare);
  EXPECT_EQ(StartTable(start_weights(PoissonStart{0})).states, std::vector<std::int64_t>{0});
}

}  // namespace
}  // namespace tallywalk
