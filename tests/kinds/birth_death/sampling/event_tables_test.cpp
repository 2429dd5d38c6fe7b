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
  const FloatRates rates(process, 1);
  for (int n = 0; n < 1100; ++n) {
    const double exact = process.rates(n).birth;
    ASSERT_LE(std::abs(rates.at(n).rates.first - exact), 0x1p-21 * exact) << n;
  }
}

TEST(StartTable, CutsFollowTheWeightsAndSkipZeros) {
  const StartTable table(WeightedStart{{7, 2, 5, 9}, {3, 1, 0, 0}});
  EXPECT_EQ(table.states, (std::vector<std::int64_t>{2, 7}));
  EXPECT_EQ(table.cuts, std::vector<std::uint32_t>{1U << 30});
  EXPECT_EQ(table.mode, 7);
}

TEST(StartTable, PoissonHasItsDistributionFunction) {
  const StartTable table(PoissonStart{2});
  EXPECT_NEAR(table.cuts[2] * 0x1p-32, 5 * std::exp(-2), 0x1p-32);
  EXPECT_EQ(StartTable(PoissonStart{0}).states, std::vector<std::int64_t>{0});
}

}  // namespace
}  // namespace tallywalk
