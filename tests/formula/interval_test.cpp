#include "host/formula/interval.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "host/formula/parse.hpp"

namespace tallywalk {
namespace {

constexpr double infinity = Interval::infinity;

Interval over(const std::string& text, double low, double high) {
  const auto data =
      std::make_shared<DataTable>(DataTable{{"from", "rate"}, {{0, 1, 2}, {5, 2, 1}}});
  return enclose(parse_formula(text, {{"t"}, {}, data}, "birth"), {{low, high}});
}

void expect_exactly(const Interval& got, const Interval& expected) {
  EXPECT_EQ(got.low, expected.low);
  EXPECT_EQ(got.high, expected.high);
  EXPECT_EQ(got.maybe_undefined, expected.maybe_undefined);
}

TEST(Interval, ExactEndsStayExact) {
  expect_exactly(over("10*(1 + sin(t))", 1, 5), {0, 20});
  expect_exactly(over("1 - exp(-t)", 0, infinity), {0, 1});
  expect_exactly(over("(t - 1)^2", 0, 3), {0, 4});
  expect_exactly(over("1/t", 0, 4), {0.25, infinity});
  expect_exactly(over("sum(rate*(t >= from)*(t < from + 1))", 1, 1.5), {2, 2});
}

TEST(Interval, DivisionKeepsTheSignOfZero) {
  expect_exactly(over("1/-t", 0, 0), {-infinity, -infinity});
  expect_exactly(over("1/(-2*t)", 0, 2), {-infinity, -0.25});
  EXPECT_LT(over("exp(-1/abs(t - 1))", 0, 2).high, 0.37);
}

TEST(Interval, HalvingEndsPastTheIntegersOfADouble) {
  const auto level = [](const Interval& /*part*/) { return 1.0; };
  EXPECT_EQ(highest_by_halving({0x1p53 + 2, 0x1p53 + 4}, 0, level), 0x1p53 + 2);
}

TEST(Interval, InexactEndsAreRoundedOutwards) {
  const Interval third = over("t/3", 1, 1);
  EXPECT_LT(third.low * 3.0L, 1);
  EXPECT_GT(third.high * 3.0L, 1);
  EXPECT_EQ(std::nextafter(third.low, 1), third.high);
  EXPECT_GT(over("t + 1e-30", 1, 1).high, 1);
  EXPECT_LT(over("sqrt(t)", 2, 2).low, std::sqrt(2.0L));
}

TEST(Interval, SeesAShortPulse) {
  expect_exactly(over("5000*(t > 2)*(t < 2 + 1e-12)", 0, 10), {0, 5000});
  expect_exactly(over("5000*(t > 2)*(t < 2 + 1e-12)", 3, 10), {0, 0});
}

TEST(Interval, SaysWhereAValueMayBeUndefined) {
  expect_exactly(over("sqrt(t)", -1, 4), {0, 2, true});
  expect_exactly(over("if(t > 5, log(t - 5), 1)", 0, 4), {1, 1});
  EXPECT_TRUE(over("log(t)", -2, -1).empty());
}

class RandomRanges {
 public:
  Interval range() {
    const double a = number();
    const double b = random_() % 3 == 0 ? a : random_() % 2 == 0 ? a + unit_(random_) : number();
    return {std::min(a, b), std::max(a, b), random_() % 8 == 0};
  }

  /// A zero has the sign of either end.
  double within(const Interval& range) {
    const double inside =
        std::lerp(std::max(range.low, -1e9), std::min(range.high, 1e9), unit_(random_));
    const double choices[] = {range.low, range.high, inside, std::round(inside), 0, NAN};
    const double x = choices[random_() % 6];
    if (std::isnan(x) ? !range.maybe_undefined : !range.contains(x)) {
      return within(range);
    }
    return x != 0 ? x : std::copysign(0.0, random_() % 2 == 0 ? range.low : range.high);
  }

 private:
  double number() {
    constexpr double sizes[] = {0, 1, 2, 3, 0.5, 1e-300, 800, 1e300, infinity};
    const double size = random_() % 2 == 0 ? 7 * unit_(random_) : sizes[random_() % 9];
    return random_() % 3 == 0 ? -size : size;
  }

  std::mt19937_64 random_{5};
  std::uniform_real_distribution<double> unit_;
};

TEST(Interval, HoldsEveryValueOfEveryOperation) {
  RandomRanges random;
  for (const Operation& tested : operations().subspan(static_cast<std::size_t>(Op::add))) {
    Formula formula;
    for (int slot = 0; slot < tested.arity; ++slot) {
      formula.push_variable(slot);
    }
    formula.push(tested.op);
    for (int trial = 0; trial < 40'000; ++trial) {
      const Interval ranges[] = {random.range(), random.range(), random.range()};
      const double x[] = {random.within(ranges[0]), random.within(ranges[1]),
                          random.within(ranges[2])};
      const Interval bounds = enclose(formula, ranges);
      const double value = formula(x);
      ASSERT_TRUE(std::isnan(value) ? bounds.maybe_undefined : bounds.contains(value))
          << "operation " << static_cast<int>(tested.op) << " at " << x[0] << ", " << x[1]
          << " in [" << ranges[0].low << ", " << ranges[0].high << "] and [" << ranges[1].low
          << ", " << ranges[1].high << "]";
    }
  }
}

}  // namespace
}  // namespace tallywalk
