// The formula language's operations on lanes, against libm and against one lane.
#include <array>
#include <bit>
#include <boost/math/special_functions/digamma.hpp>
#include <cmath>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include "host/formula/operations.hpp"
#include "kernels/lanes/operation_list.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/same_bits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/kernels/math_test.cpp"
#include <hwy/foreach_target.h>

#include "kernels/random/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {

using L = CpuLanes<1>;
using V = On<L, double>;

V apply_to_lanes(Op op, const V& a, const V& b, const V& c) {
#define TALLYWALK_ARGUMENTS_1 a
#define TALLYWALK_ARGUMENTS_2 a, b
#define TALLYWALK_ARGUMENTS_3 a, b, c
#define TALLYWALK_CASE(name, arity) \
  case Op::name:                    \
    return op_##name(TALLYWALK_ARGUMENTS_##arity);
  switch (op) {
    TALLYWALK_OPERATIONS(TALLYWALK_CASE)
    default:
      return -12345.0;
  }
}

/// The third argument is -b.
std::vector<double> apply_to_all(Op op, std::vector<double> a, std::vector<double> b) {
  const std::size_t size = a.size();
  a.resize(size + L::count);
  b.resize(size + L::count);
  for (std::size_t k = 0; k < size; k += L::count) {
    store(apply_to_lanes(op, L::load(&a[k]), L::load(&b[k]), -L::load(&b[k])), &a[k]);
  }
  a.resize(size);
  return a;
}

}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {

HWY_EXPORT(apply_to_all);

namespace {

using Values = std::vector<double>;
using Limits = std::numeric_limits<double>;
constexpr int draws = 20'000;

Values apply(Op op, const Values& a, const Values& b = {}) {
  return same_on_every_instruction_set(
      [&] { return HWY_DYNAMIC_DISPATCH(apply_to_all)(op, a, b); });
}

Values between(double low, double high, unsigned seed = 1) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform(low, high);
  Values values(draws);
  for (double& value : values) {
    value = uniform(random);
  }
  return values;
}

/// offset + sign * 2^x, for x between the two exponents.
Values powers(double low, double high, double sign = 1, double offset = 0) {
  Values values = between(low, high, 2);
  for (double& value : values) {
    value = offset + sign * std::exp2(value);
  }
  return values;
}

double ulps(double got, long double expected, double least_size = Limits::min()) {
  if (got == static_cast<double>(expected)) {
    return 0;
  }
  const double size = std::max(static_cast<double>(std::abs(expected)), least_size);
  return static_cast<double>(std::abs(got - expected) / std::ldexp(1.0L, std::ilogb(size) - 52));
}

void expect_within(double bound, Op op, long double (*reference)(long double),
                   std::initializer_list<Values> ranges, double least_size = Limits::min()) {
  for (const Values& x : ranges) {
    const Values got = apply(op, x);
    for (std::size_t k = 0; k < x.size(); ++k) {
      ASSERT_LE(ulps(got[k], reference(x[k]), least_size), bound)
          << operation(op).name << " of " << x[k];
    }
  }
}

TEST(LaneMath, LogarithmsAreAccurate) {
  expect_within(1, Op::log, logl, {powers(-1074, 1024), between(0.5, 2), powers(-52, -1, -1, 1)});
  expect_within(2, Op::log1p, log1pl,
                {powers(-1074, 1024), powers(-80, 0, -1), between(-1, 3), powers(-53, -1, 1, -1)});
}

TEST(LaneMath, ExponentialsAreAccurate) {
  expect_within(1, Op::exp, expl, {between(-760, 720), between(-2, 2), powers(-80, 0)});
  expect_within(2, Op::expm1, expm1l, {between(-760, 720), between(-2, 2), powers(-1074, 0, -1)});
}

TEST(LaneMath, SineAndCosineAreAccurateForAnyAngle) {
  // The last two are the doubles that come nearest to a multiple of pi/2.
  Values near_roots = {0x1.6ac5b262ca1ffp849, 0x1.6c6cbc45dc8dep5};
  for (const double k : powers(0, 50)) {
    near_roots.push_back(static_cast<double>(std::floor(k) * std::acos(0.0L)));
  }
  for (const auto& [op, reference] : {std::pair{Op::sin, &sinl}, std::pair{Op::cos, &cosl}}) {
    expect_within(3, op, reference,
                  {between(-10, 10), powers(-1074, 1024), powers(0, 70, -1), near_roots});
  }
}

TEST(LaneMath, LogGammaIsAccurate) {
  expect_within(8, Op::lgamma, lgammal,
                {between(0, 3), between(3, 30), powers(-1074, 1024), powers(-52, -1, -1, 1),
                 powers(-51, -1, 1, 2)});
  expect_within(16, Op::lgamma, lgammal, {between(-30, 0), powers(-1074, 60, -1)}, 4);
}

TEST(LaneMath, PowersAreAccurateUpToOverflow) {
  for (const Values& x : {powers(-1074, 1024), between(0.6, 1.5), powers(-52, -1, 1, 1)}) {
    Values y = between(-760, 720, 3);
    for (std::size_t k = 0; k < x.size(); ++k) {
      y[k] /= std::log(x[k]);
    }
    const Values got = apply(Op::power, x, y);
    for (std::size_t k = 0; k < x.size(); ++k) {
      ASSERT_LE(ulps(got[k], powl(x[k], y[k])), 2) << x[k] << "^" << y[k];
    }
  }
}

TEST(LaneMath, WholePowersOfIntegersAreExact) {
  Values x;
  Values y;
  Values expected;
  for (int base = -300; base <= 300; ++base) {
    double power = 1;
    for (int exponent = 0; exponent < 60 && std::abs(power) < 0x1p53; ++exponent) {
      x.push_back(base);
      y.push_back(exponent);
      expected.push_back(power);
      power *= base;
    }
  }
  EXPECT_EQ(apply(Op::power, x, y), expected);
}

TEST(LaneMath, SigmoidsAreAccurate) {
  const std::initializer_list<Values> ranges = {between(-700, 700), between(-8, 8), between(-1, 1),
                                                powers(-900, 0, -1)};
  expect_within(4, Op::tanh, tanhl, ranges);
  expect_within(4, Op::erf, erfl, ranges);
  expect_within(4, Op::logistic, [](long double x) { return 1 / (1 + expl(-x)); }, ranges);
  expect_within(4, Op::log1p_exp, [](long double x) { return log1pl(expl(x)); }, ranges);
  expect_within(8, Op::log_erfc,
                [](long double x) { return x > 0.5 ? logl(erfcl(x)) : log1pl(-erfl(x)); },
                {between(-10, 100), between(-1, 2), powers(-900, 0)});
  expect_within(4, Op::logit,
                [](long double p) { return p < 0.25 ? logl(p / (1 - p)) : 2 * atanhl(2 * p - 1); },
                {between(0, 1), powers(-900, 0), powers(-52, -2, 1, 0.5)});
}

TEST(LaneMath, DigammaIsAccurate) {
  expect_within(
      48, Op::digamma, [](long double x) { return boost::math::digamma(x); },
      {between(0, 20), powers(-900, 900)}, 1);
}

TEST(LaneMath, EveryOperationMatchesTheHostOnSpecialValues) {
  Values specials = {Limits::quiet_NaN()};
  for (const double size : {0.0, Limits::denorm_min(), Limits::min(), 1e-20, 0.5, 1.0, 2.0, 3.0,
                            7.25, 709.9, 745.2, 0x1p53, 1e300, Limits::max(), Limits::infinity()}) {
    specials.insert(specials.end(), {size, -size});
  }
  Values a;
  Values b;
  for (const double first : specials) {
    a.insert(a.end(), specials.size(), first);
    b.insert(b.end(), specials.begin(), specials.end());
  }
  for (const Operation& host : operations().subspan(static_cast<std::size_t>(Op::add))) {
    const Values got = apply(host.op, a, b);
    for (std::size_t k = 0; k < a.size(); ++k) {
      const double expected = host.apply(a[k], b[k], -b[k]);
      const bool same_sign = std::signbit(got[k]) == std::signbit(expected);
      EXPECT_TRUE(std::isnan(expected) ? std::isnan(got[k])
                                       : same_sign && ulps(got[k], expected) <= 8)
          << "operation " << static_cast<int>(host.op) << " of " << a[k] << ", " << b[k] << " gave "
          << got[k] << ", not " << expected;
    }
  }
}

}  // namespace
}  // namespace tallywalk::kernels
#endif
