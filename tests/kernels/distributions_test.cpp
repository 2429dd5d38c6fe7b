// Draws and densities against Boost.Math. Each test of fit has a level of 1e-5.
#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <functional>

#include "tests/support/same_bits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/kernels/distributions_test.cpp"
#include <hwy/foreach_target.h>

#include "kernels/random/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {

using L = CpuLanes<1>;
using V = On<L, double>;

/// Stream k draws `repeats` times with the parameters a[k] and b[k], whose size is a multiple
/// of 64. The streams' numbers cross 2^32.
std::vector<double> draw_many(Family family, const std::vector<double>& a,
                              const std::vector<double>& b, int repeats) {
  std::vector<double> draws(a.size() * repeats);
  for (std::size_t k = 0; k < a.size(); k += L::count) {
    auto stream = Stream<L>::open({2027}, 0xfffffff5 + k, Purpose::steps);
    for (int repeat = 0; repeat < repeats; ++repeat) {
      store(draw_from(family, stream, L::load(&a[k]), L::load(&b[k])),
            &draws[repeat * a.size() + k]);
    }
  }
  return draws;
}

/// Mixes of the quick variates: the two normals of a pair, and an exponential.
std::vector<double> draw_quickly(float first, float second, float exponential) {
  std::vector<double> draws(1 << 20);
  for (std::size_t k = 0; k < draws.size(); k += L::count) {
    const Block<L> block = Stream<L>::open({2027}, k, Purpose::steps).next();
    const NormalPair<L> pair = quick_normal_pair(block.word[0], block.word[1]);
    store(convert<double>(pair.first * first + pair.second * second +
                          quick_exponential(block.word[2]) * exponential),
          &draws[k]);
  }
  return draws;
}

std::vector<double> log_density_at(Family family, double x, double a, double b) {
  std::vector<double> lanes(L::count);
  store(log_density_of<V>(family, x, a, b), lanes.data());
  return {lanes[0]};
}

}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "kernels/random/one_lane.hpp"

namespace tallywalk::kernels {

HWY_EXPORT(draw_many);
HWY_EXPORT(draw_quickly);
HWY_EXPORT(log_density_at);

namespace {

namespace math = boost::math;
using Values = std::vector<double>;
using Cdf = std::function<double(double)>;
constexpr double level = 1e-5;
constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

Values sample(Family family, double a, double b = 0, int repeats = 4096) {
  return HWY_DYNAMIC_DISPATCH(draw_many)(family, Values(64, a), Values(64, b), repeats);
}

Values quick_normals(float first, float second) {
  return HWY_DYNAMIC_DISPATCH(draw_quickly)(first, second, 0);
}

Values quick_exponentials() {
  return HWY_DYNAMIC_DISPATCH(draw_quickly)(0, 0, 1);
}

double log_density(Family family, double x, double a, double b = 0) {
  return same_on_every_instruction_set(
      [&] { return HWY_DYNAMIC_DISPATCH(log_density_at)(family, x, a, b); })[0];
}

/// Pearson's test, on the cells that end at `cuts`, pooled until each expects 20 draws.
double fit(const Values& draws, const Values& cuts, const Cdf& cdf) {
  Values counts(cuts.size() + 1);
  for (const double x : draws) {
    counts[std::ranges::lower_bound(cuts, x) - cuts.begin()] += std::isnan(x) ? inf : 1;
  }
  const auto total = static_cast<double>(draws.size());
  double statistic = 0;
  double below = 0;
  double seen = 0;
  int cells = 0;
  for (std::size_t k = 0; k < counts.size(); ++k) {
    const double above = k < cuts.size() ? total * cdf(cuts[k]) : total;
    seen += counts[k];
    if (k == cuts.size() || (above - below >= 20 && total - above >= 20)) {
      statistic += std::pow(seen - (above - below), 2) / (above - below);
      below = above;
      seen = 0;
      ++cells;
    }
  }
  return math::gamma_q((cells - 1) / 2.0, statistic / 2);
}

/// shape(z), for z from -5 to 5.
Values cuts(const Cdf& shape) {
  Values values;
  for (int k = -50; k <= 50; ++k) {
    values.push_back(shape(k / 10.0));
  }
  return values;
}

double normal_cdf(double z) {
  return std::erfc(-z / std::sqrt(2.0)) / 2;
}

double fit_normal(const Values& draws, double mean, double sd) {
  return fit(draws, cuts([=](double z) { return mean + sd * z; }),
             [=](double x) { return normal_cdf((x - mean) / sd); });
}

template <class Law>
double fit_counts(const Values& draws, const Law& law, double most = inf) {
  const auto count = [&](double z) {
    return std::clamp(std::floor(mean(law) + (standard_deviation(law) + 1) * z), 0.0, most);
  };
  return fit(draws, cuts(count), [&](double k) { return cdf(law, k); });
}

TEST(Distributions, NormalsFit) {
  EXPECT_GT(fit_normal(sample(Family::normal, 3, 0.5), 3, 0.5), level);
  EXPECT_GT(fit_normal(quick_normals(1, 0), 0, 1), level);
  EXPECT_GT(fit_normal(quick_normals(0, 1), 0, 1), level);
  EXPECT_GT(fit_normal(quick_normals(1, 1), 0, std::sqrt(2.0)), level);
  EXPECT_GT(fit(sample(Family::lognormal, 1, 2), cuts([](double z) { return std::exp(1 + 2 * z); }),
                [](double x) { return normal_cdf((std::log(x) - 1) / 2); }),
            level);
}

TEST(Distributions, TheTestOfFitCatchesTwoPercent) {
  EXPECT_LT(fit_normal(sample(Family::normal, 3, 0.51), 3, 0.5), level);
  EXPECT_LT(fit_counts(sample(Family::poisson, 5.1), math::poisson(5)), level);
}

TEST(Distributions, UniformsAndExponentialsFit) {
  EXPECT_GT(
      fit(sample(Family::uniform, -1.5e308, 1.5e308), cuts([](double z) { return z * 3e307; }),
          [](double x) { return x / 1.5e308 / 2 + 0.5; }),
      level);
  const Values waits = cuts([](double z) { return -std::log(normal_cdf(-z)); });
  EXPECT_GT(
      fit(sample(Family::exponential, 2), waits, [](double x) { return -std::expm1(-2 * x); }),
      level);
  EXPECT_GT(fit(quick_exponentials(), waits, [](double x) { return -std::expm1(-x); }), level);
}

TEST(Distributions, QuickVariatesKeepTheirBounds) {
  for (u64 word = 0; word < u64{1} << 32; word += 1 + std::min<u64>(word / 999, 40'001)) {
    const Lane<u32> lane = static_cast<u32>(word);
    const double expected = -std::log(static_cast<float>(word | 1) * 0x1p-32);
    ASSERT_NEAR(one_lane::quick_exponential(lane).value, expected, 0x1p-22 * expected) << word;
    const auto pair = one_lane::quick_normal_pair(Lane<u32>(1U), lane);
    const double angle = static_cast<i32>(word | 1) * 0x1p-31 * std::acos(0.0);
    const double radius = std::sqrt(64 * std::log(2.0));
    ASSERT_NEAR(pair.first.value, radius * std::sin(angle), 0x1p-21 * radius);
    ASSERT_NEAR(pair.second.value, (word % 2 == 0 ? radius : -radius) * std::cos(angle),
                0x1p-21 * radius);
  }
  EXPECT_EQ(one_lane::quick_exponential(Lane<u32>(~0U)).value, 0);
}

TEST(Distributions, GammasFitFromTinyShapesToHugeOnes) {
  for (const double shape : {1e-4, 0.02, 0.5, 1.0, 1.3, 9.0, 1e4}) {
    const auto quantile = [=](double z) {
      return std::max(1e-300, math::gamma_p_inv(shape, normal_cdf(z)) / 3);
    };
    EXPECT_GT(fit(sample(Family::gamma, shape, 3), cuts(quantile),
                  [=](double x) { return math::gamma_p(shape, 3 * x); }),
              level)
        << shape;
  }
  EXPECT_GT(fit_normal(sample(Family::gamma, 1e18, 1), 1e18, 1e9), level);
}

TEST(Distributions, BetasFit) {
  for (const auto& [a, b] : {std::pair{0.5, 0.5}, {1e-3, 3e-3}, {0.1, 40}, {2, 5}, {300, 0.7}}) {
    const auto logistic = [](double z) { return 1 / (1 + std::exp(-z * std::abs(z))); };
    EXPECT_GT(fit(sample(Family::beta, a, b), cuts(logistic),
                  [a = a, b = b](double x) { return math::ibeta(a, b, x); }),
              level)
        << a << ", " << b;
  }
  EXPECT_GT(fit(sample(Family::beta, 1e-310, 3e-310), {0.5}, [](double) { return 0.75; }), level);
  EXPECT_GT(fit_normal(sample(Family::beta, 5e15, 5e15), 0.5, 5e-9), level);
}

TEST(Distributions, PoissonsFitOnBothSidesOfTheSwitch) {
  for (const double mean : {1e-3, 0.7, 12.0, 47.99, 48.0, 61.5, 1000.3, 3e6}) {
    EXPECT_GT(fit_counts(sample(Family::poisson, mean), math::poisson(mean)), level) << mean;
  }
}

TEST(Distributions, BinomialsFit) {
  for (const auto& [n, p] : {std::pair{1.0, 0.3},
                             {7, 0.9},
                             {95, 0.5},
                             {96, 0.5},
                             {500, 0.77},
                             {1e6, 1e-5},
                             {1e6, 0.9999},
                             {1e6, 0.4}}) {
    EXPECT_GT(fit_counts(sample(Family::binomial, n, p), math::binomial(n, p), n), level)
        << n << ", " << p;
  }
  for (const double mean : {3.0, 100.0}) {
    EXPECT_GT(fit_counts(sample(Family::binomial, 1e15, mean * 1e-15), math::poisson(mean)), level);
  }
}

// Skewness is under 1e-7 here, so the normal law is a fair reference.
TEST(Distributions, HugeCountsFitDownToTheirLastDigits) {
  for (const auto& [family, a, mean, variance] :
       {std::tuple{Family::poisson, 1e15, 1e15, 1e15}, {Family::binomial, 8e15, 2e15, 1.5e15}}) {
    Values draws = sample(family, a, 0.25);
    EXPECT_GT(fit_normal(draws, mean, std::sqrt(variance)), level);
    for (double& k : draws) {
      k = std::fmod(k, 8);
    }
    EXPECT_GT(fit(draws, {0, 1, 2, 3, 4, 5, 6}, [](double k) { return (k + 1) / 8; }), level);
  }
}

/// The largest chance of acceptance, which must not pass 1. Each count's is at its outer edge.
double highest_acceptance(double trials, double p, double mean) {
  const one_lane::CountHat<Lane<double>> hat(mean, p);
  double highest = 0;
  for (int step = -4990; step <= 4990; ++step) {
    const double u = step / 1e4;
    const double pole = 1 / (0.5 - std::abs(u));
    if (const double k = std::floor(mean + 0.5 + hat.offset(u, pole).value);
        k >= 0 && k <= trials) {
      const Lane<double> log_mass =
          p == 0 ? one_lane::poisson_log_density<Lane<double>>(k, mean)
                 : one_lane::binomial_log_density<Lane<double>>(k, trials, p);
      highest =
          std::max(highest, std::exp(log_mass.value) * (hat.derivative(pole) / hat.ceiling).value);
    }
  }
  return highest;
}

TEST(Distributions, TheHatCoversEveryCountLaw) {
  for (int step = 0; step < 48; ++step) {
    const double mean = one_lane::inversion_limit + 0.11 * step + std::pow(1.0125, step * step) - 1;
    EXPECT_LT(highest_acceptance(inf, 0, mean), 0.999) << mean;
    for (const double p : {0.05, 0.25, 0.5}) {
      const double trials = std::ceil(mean / p);
      EXPECT_LT(highest_acceptance(trials, mean / trials, mean), 0.999) << mean << ", " << p;
    }
  }
}

TEST(Distributions, DegenerateLawsGiveTheirOnlyValue) {
  EXPECT_EQ(sample(Family::poisson, 0, 0, 1), Values(64, 0));
  EXPECT_EQ(sample(Family::binomial, 1e15, 0, 1), Values(64, 0));
  EXPECT_EQ(sample(Family::binomial, 1e15, 1, 1), Values(64, 1e15));
  EXPECT_EQ(sample(Family::binomial, 0, 0.3, 1), Values(64, 0));
  EXPECT_EQ(sample(Family::normal, 2, 0, 1), Values(64, 2));
  EXPECT_EQ(sample(Family::uniform, 0.1, 0.1, 1), Values(64, 0.1));
}

TEST(Distributions, InvalidParametersGiveNaN) {
  for (const auto& [family, a, b] : {std::tuple{Family::normal, 0.0, -1.0},
                                     {Family::normal, inf, 1},
                                     {Family::lognormal, 0, nan},
                                     {Family::uniform, 1, 0},
                                     {Family::uniform, 0, inf},
                                     {Family::exponential, 0, 0},
                                     {Family::gamma, 0, 1},
                                     {Family::gamma, nan, 1},
                                     {Family::gamma, inf, 1},
                                     {Family::gamma, 1, -1},
                                     {Family::beta, 1, 0},
                                     {Family::poisson, -1, 0},
                                     {Family::poisson, inf, 0},
                                     {Family::binomial, 2.5, 0.5},
                                     {Family::binomial, 3, 1.5},
                                     {Family::binomial, 3, nan}}) {
    EXPECT_TRUE(std::isnan(sample(family, a, b, 1)[0])) << a << ", " << b;
    EXPECT_TRUE(std::isnan(log_density(family, 1, a, b))) << a << ", " << b;
  }
}

// Neighbours differ in their methods and their numbers of rejections, and some are invalid.
TEST(Distributions, ALaneDependsOnNeitherItsNeighboursNorTheInstructionSet) {
  const Values sizes = {0,   5e-324, 1e-9, 0.3,  0.5,   0.9,     1,  7,   47, 200,
                        1e5, 1e15,   1e22, 1e99, 1e307, 1.7e308, -2, inf, nan};
  Values a;
  Values b;
  for (std::size_t k = 0; k < 384; ++k) {
    a.push_back(sizes[k % sizes.size()]);
    b.push_back(sizes[(k + k / sizes.size()) % sizes.size()]);
  }
  for (int family = 0; family < static_cast<int>(Family::flat); ++family) {
    SCOPED_TRACE(family);
    same_on_every_instruction_set(
        [&] { return HWY_DYNAMIC_DISPATCH(draw_many)(static_cast<Family>(family), a, b, 50); });
  }
  same_on_every_instruction_set([] { return HWY_DYNAMIC_DISPATCH(draw_quickly)(1, 1, 1); });
}

void expect_density(Family family, double x, double a, double b, double density) {
  const double expected = std::log(density);
  const double got = log_density(family, x, a, b);
  EXPECT_TRUE(got == expected || std::abs(got - expected) < 1e-13 * (1 + std::abs(expected)))
      << static_cast<int>(family) << " at " << x << " with " << a << ", " << b << " gave " << got;
}

TEST(Densities, MatchBoost) {
  for (const double x : {1e-6, 0.2, 0.5, 0.97}) {
    expect_density(Family::normal, x, 1, 0.3, pdf(math::normal(1, 0.3), x));
    expect_density(Family::lognormal, x, 1, 2, pdf(math::normal(1, 2), std::log(x)) / x);
    expect_density(Family::uniform, x, 0.1, 0.6, x > 0.1 && x < 0.6 ? 2 : 0);
    expect_density(Family::exponential, x, 3, 0, 3 * std::exp(-3 * x));
    for (const double a : {1e-3, 1.0, 2.5, 40.0}) {
      expect_density(Family::gamma, x, a, 30, 30 * math::gamma_p_derivative(a, 30 * x));
      expect_density(Family::beta, x, a, 9, math::ibeta_derivative(a, 9, x));
    }
  }
  for (const double k : {0, 1, 7, 8, 33, 60}) {
    expect_density(Family::poisson, k, 9.5, 0, pdf(math::poisson(9.5), k));
    expect_density(Family::binomial, k, 60, 0.3, pdf(math::binomial(60, 0.3), k));
  }
}

TEST(Densities, HoldAtTheEndsAndAtHugeMeans) {
  expect_density(Family::gamma, 0, 1, 3, 3);
  expect_density(Family::gamma, 0, 2, 3, 0);
  expect_density(Family::gamma, 0, 0.5, 3, inf);
  expect_density(Family::gamma, -1, 1, 3, 0);
  expect_density(Family::beta, 1, 4, 1, 4);
  expect_density(Family::beta, 0, 4, 1, 0);
  expect_density(Family::lognormal, 0, 0, 1, 0);
  expect_density(Family::poisson, 0, 0, 0, 1);
  expect_density(Family::poisson, 2, 0, 0, 0);
  expect_density(Family::poisson, 2.5, 3, 0, 0);
  expect_density(Family::binomial, 5, 5, 1, 1);
  expect_density(Family::binomial, 4, 5, 1, 0);
  expect_density(Family::binomial, 6, 5, 0.5, 0);
  // Three standard deviations out, where the normal density is right to 1e-7.
  const double expected = std::log(pdf(math::normal(0, 3e7), 9e7));
  EXPECT_NEAR(log_density(Family::poisson, 9e14 + 9e7, 9e14), expected, 1e-6);
  EXPECT_NEAR(log_density(Family::gamma, 9e14 + 9e7, 9e14, 1), expected, 1e-6);
  EXPECT_NEAR(log_density(Family::binomial, 18e14 + 9e7, 36e14, 0.5), expected, 1e-6);
}

}  // namespace
}  // namespace tallywalk::kernels
#endif
