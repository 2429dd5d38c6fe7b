#include <fmt/format.h>
#include <gmock/gmock.h>

#include <Eigen/Core>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "host/kinds/birth_death/reference/linear_law.hpp"
#include "host/kinds/fit/reference/laplace_inversion.hpp"
#include "host/kinds/fit/reference/likelihood.hpp"
#include "tallywalk/study.hpp"
#include "tests/support/fits.hpp"

namespace tallywalk {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(Likelihood, IsTheProductOfTransitionsWithinEachSeries) {
  // Two series, out of order and with a gap: 10 -> 6 -> 6 and 4 -> 1.
  auto table = std::make_shared<DataTable>();
  table->names = {"Series", "Time", "Count"};
  table->columns = {{1, 2, 1, 1, 2, 1}, {3, 0, 0, 1, 2, 2}, {6, 4, 10, 6, 1, NAN}};
  const double q = std::exp(-0.5);
  const double truth = std::log(210 * std::pow(q, 6) * std::pow(1 - q, 4)) + 6 * std::log(q * q) +
                       std::log(4 * q * q * std::pow(1 - q * q, 3));
  for (const char* death : {"mu*n", "mu*abs(n)"}) {
    const Fit fit{{"0", death}, table, {"mu ~ exponential(1)"}};
    EXPECT_NEAR(log_likelihood(fit, {0.5}), truth, 1e-9);
    EXPECT_EQ(log_likelihood(fit, {-0.5}), -INFINITY);
    EXPECT_THAT(maximum_likelihood(fit).notes, Contains(HasSubstr("without a count")));
  }
}

TEST(Likelihood, AnyRatesAgreeWithTheClosedForm) {
  const auto table = counts({0, 1, 2.5, 3, 15}, {30, 37, 35, 50, 86});
  const DrawStatements priors = {"g ~ uniform(0, 2)", "d ~ uniform(0, 2)"};
  for (const std::vector<double>& values : {std::vector{0.3, 0.2}, {1.9, 0.1}, {0.01, 2}, {2, 2}}) {
    EXPECT_NEAR(log_likelihood({{"g*abs(n)", "d*n"}, table, priors}, values),
                log_likelihood({{"g*n", "d*n"}, table, priors}, values), 1e-8);
  }
}

TEST(Likelihood, OfLargeCountsHasACheapEstimateThatIsClose) {
  const auto table = counts({0, 1, 2, 3.5}, {1000, 1290, 1640, 2310});
  const DrawStatements priors = {"g ~ uniform(0, 2)"};
  for (const Fit& fit :
       {Fit{{"g*n*exp(-n/9000)", "0.4*n"}, table, priors},
        Fit{{"g*n*exp(-n/9000)*(1 + sin(t)/20)", "0.4*n"}, table, priors},
        Fit{{"g*n*exp(-n/9000)", "0.4*n"}, table, priors, {}, "count ~ poisson(n)"}}) {
    const FitModel model(fit);
    const LikelihoodFunction likelihood(model);
    const std::vector values = {0.75};
    const Likelihood exact = likelihood(values);
    const Likelihood estimate = likelihood(values, {.may_estimate = true});
    EXPECT_NEAR(estimate.log, exact.log, 0.2);
    EXPECT_LT(estimate.cost, exact.cost / 4);
  }
}

// Arrivals at 200 k and deaths at k n: survivors are binomial, and the newcomers Poisson.
TEST(LaplaceInversion, KeepsItsErrorBoundFromSlowToStiffRates) {
  for (const double k : {1e-3, 0.1, 3.0, 1e4, 1e9}) {
    const Process process(BirthDeath{"200*k", "k*n", {{"k", k}}});
    const std::vector<Transition> transitions = {
        {200, 200, 1}, {190, 201, 1}, {215, 188, 1}, {150, 260, 1}, {260, 150, 1}};
    RateCache cache(process);
    Budget budget(1e9, RunError(""));
    const auto found = invert_laplace(cache, transitions, budget);
    const LinearLaw law({.mu = k, .a = 200 * k}, 1);
    for (std::size_t j = 0; j < found.size(); ++j) {
      const double truth = std::exp(law.log_transition(transitions[j].from, transitions[j].to));
      EXPECT_NEAR(found[j].p, truth, found[j].error) << k << " " << j;
      EXPECT_LT(found[j].error, 1e-11);
    }
  }
}

TEST(LaplaceInversion, KeepsItsErrorBoundForExtinctionAndUnderStrongDrift) {
  Budget budget(1e10, RunError(""));
  for (const double scale : {0.01, 1.0, 300.0}) {
    const Process process(BirthDeath::linear({.lambda = 0.5 * scale, .mu = scale}));
    RateCache cache(process);
    const auto found = invert_laplace(cache, std::vector<Transition>{{3, 0, 1}}, budget)[0];
    EXPECT_NEAR(found.p, LinearLaw(*process.linear(), 1).extinct({3}), found.error) << scale;
    EXPECT_LT(found.error, 1e-9);
  }
  for (const LinearRates rates : {LinearRates{0.8, 0.3}, {0.2, 0.9}, {0.5, 0}, {5, 4.8}}) {
    const Process process(BirthDeath::linear(rates));
    const LinearLaw law(rates, 1);
    const Cumulants moments = law.cumulants({5000});
    for (const double deviations : {-4, 0, 4}) {
      RateCache cache(process);
      const std::int64_t to = std::llround(moments.mean + deviations * std::sqrt(moments.variance));
      const auto found = invert_on_line(cache, {5000, to, 1}, budget);
      EXPECT_NEAR(found.p, std::exp(law.log_transition(5000, to)), found.error) << rates.mu;
      EXPECT_TRUE(found.error < 1e-6 * found.p || (rates.mu > 4 && deviations < 0))
          << rates.mu << " " << deviations;
    }
  }
}

TEST(Likelihood, OfLargeCountsAddsUpToOneAndHasTheRightVariance) {
  const LinearLaw law({.lambda = 1, .mu = 1}, 1);
  double mass = 0;
  double variance = 0;
  for (std::int64_t change = -400'000; change <= 400'000; change += 10'000) {
    const double p = 1e4 * std::exp(law.log_transition(1'000'000'000, 1'000'000'000 + change));
    mass += p;
    variance += p * std::pow(change, 2);
  }
  EXPECT_NEAR(mass, 1, 1e-10);
  EXPECT_NEAR(variance / 2e9, 1, 1e-9);
}

double log_poisson_of(double count, double mean) {
  return count * std::log(mean) - mean - std::lgamma(count + 1);
}

TEST(Likelihood, FollowsRatesThatVaryInTime) {
  const auto table = counts({-2, 1, 2010}, {0, 31, 20'130});
  const auto arrivals = [](double from, double to) {
    return 10 * (to - from) + 100 * (std::cos(from / 20) - std::cos(to / 20));
  };
  EXPECT_NEAR(log_likelihood({{"a + 5*sin(t/20)"}, table, {"a ~ uniform(0, 20)"}}, {10}),
              log_poisson_of(31, arrivals(-2, 1)) + log_poisson_of(20'099, arrivals(1, 2010)),
              1e-8);
  // The factor abs(n)/n hides the linear form, so the second likelihood comes from the filter.
  const auto small = counts({2014, 2014.7, 2016, 2019}, {20, 26, 19, 41});
  for (const std::string course :
       {"(1 + 0.8*sin(2*pi*t))", "if(t < 2015, 2, 0.5)", "exp(2014 - t)"}) {
    const auto log_of = [&](const std::string& population) {
      return log_likelihood(
          {{fmt::format("a*{}*{}", course, population), "0.4*n"}, small, {"a ~ uniform(0, 2)"}},
          {0.6});
    };
    EXPECT_NEAR(log_of("abs(n)"), log_of("n"), 1e-6) << course;
  }
}

/// A hidden Markov model on the states below 90, with dense matrices from Runge and Kutta's method.
class DenseFilter {
 public:
  using RateOf = std::function<double(double n, double t)>;
  using Emission = std::function<double(double count, double n)>;
  static constexpr int states = 90;

  DenseFilter(RateOf birth, RateOf death, const Emission& emission, const std::vector<double>& seen,
              const std::function<double(double)>& first)
      : birth_(std::move(birth)), death_(std::move(death)) {
    std::vector<Eigen::ArrayXd> emissions;
    emissions.reserve(seen.size());
    for (const double count : seen) {
      emissions.push_back(by_state([&](double n) { return emission(count, n); }));
    }
    // The joint law of the counts and the population at count k, and the same weighted by n.
    const auto total = [&](std::size_t weighted) {
      Eigen::ArrayXd law = by_state(first);
      for (std::size_t k = 0; k < seen.size(); ++k) {
        law = (k > 0 ? advanced(law, static_cast<double>(k) - 1) : law) * emissions[k];
        law *= k == weighted ? by_state(std::identity()) : Eigen::ArrayXd::Ones(states);
      }
      return law.sum();
    };
    log_likelihood = std::log(total(seen.size()));
    second_mean = total(1) / std::exp(log_likelihood);
  }

  double log_likelihood;
  /// The smoothed mean of the population at the second count.
  double second_mean;

 private:
  static Eigen::ArrayXd by_state(const std::function<double(double)>& value) {
    return Eigen::ArrayXd::LinSpaced(states, 0, states - 1).unaryExpr(value);
  }

  Eigen::ArrayXd slope(const Eigen::ArrayXd& p, double t) const {
    Eigen::ArrayXd change = Eigen::ArrayXd::Zero(states);
    for (int n = 0; n + 1 < states; ++n) {
      const double flow = p[n] * birth_(n, t) - p[n + 1] * death_(n + 1, t);
      change[n] -= flow;
      change[n + 1] += flow;
    }
    return change;
  }

  Eigen::ArrayXd advanced(Eigen::ArrayXd p, double t) const {
    constexpr double h = 1.0 / 400;
    for (int step = 0; step < 400; ++step, t += h) {
      const Eigen::ArrayXd a = slope(p, t);
      const Eigen::ArrayXd b = slope(p + h / 2 * a, t + h / 2);
      const Eigen::ArrayXd c = slope(p + h / 2 * b, t + h / 2);
      p += h / 6 * (a + 2 * b + 2 * c + slope(p + h * c, t + h));
    }
    return p;
  }

  RateOf birth_;
  RateOf death_;
};

double poisson_of(double count, double mean) {
  return mean == 0 ? (count == 0 ? 1 : 0) : std::exp(log_poisson_of(count, mean));
}

TEST(Filter, AgreesWithDenseMatricesOnNoisySeasonalCounts) {
  const std::vector<double> seen = {7, 12, 0, 25, 9};
  const Fit fit{.model = {"a*(1 + 0.5*sin(3*t)) + 0.5*n*exp(-n/20)", "0.6*n"},
                .counts = counts({0, 1, 2, 3, 4}, seen),
                .priors = {"a ~ uniform(0, 20)"},
                .observe = "count ~ poisson(0.7*n)",
                .first = "n ~ poisson(12)"};
  const auto result = std::get<FitResult>(exact(FitStudy{fit}));
  const double a = result.maximum_likelihood.estimate[0];
  const DenseFilter truth(
      [&](double n, double t) {
        return a * (1 + 0.5 * std::sin(3 * t)) + 0.5 * n * std::exp(-n / 20);
      },
      [](double n, double) { return 0.6 * n; },
      [](double count, double n) { return poisson_of(count, 0.7 * n); }, seen,
      [](double n) { return poisson_of(n, 12); });
  EXPECT_NEAR(result.maximum_likelihood.log_likelihood, truth.log_likelihood, 1e-6);
  EXPECT_NEAR(result.hidden[0].mean[1], truth.second_mean, 1e-6);
}

TEST(Filter, IsConditionalOnTheFirstCountWithoutFirst) {
  const std::vector<double> seen = {9.5, 14.25, 11};
  const auto normal = [](double count, double n) {
    return std::exp(-std::pow(count - n, 2) / 8) / std::sqrt(8 * std::numbers::pi);
  };
  const auto dense = [&](const std::vector<double>& part) {
    return DenseFilter([](double, double) { return 4; }, [](double n, double) { return 0.3 * n; },
                       normal, part, [](double) { return 1; })
        .log_likelihood;
  };
  EXPECT_NEAR(log_likelihood({.model = {"4", "0.3*n"},
                              .counts = counts({0, 1, 2}, seen),
                              .priors = {"s ~ uniform(0, 5)"},
                              .observe = "count ~ normal(n, s)"},
                             {2}),
              dense(seen) - dense({9.5}), 1e-8);
}

// Fast arrivals and deaths forget the past, so each thinned count is a fresh Poisson.
TEST(Filter, HandlesStiffRatesAndCountsFarInTheTail) {
  for (const double outlier : {30.0, 110.0}) {
    const Fit fit{.model = {"50*k", "k*n"},
                  .counts = counts({0, 1, 2, 3}, {22, 31, outlier, 24}),
                  .priors = {"k ~ uniform(0, 100)"},
                  .observe = "count ~ binomial(n, 0.5)"};
    EXPECT_NEAR(log_likelihood(fit, {60}),
                log_poisson_of(31, 25) + log_poisson_of(outlier, 25) + log_poisson_of(24, 25),
                1e-7);
  }
}

TEST(Filter, WithPerfectDetectionGivesTheLikelihoodOfExactCounts) {
  Fit fit{{"g*n*exp(-n/200)", "0.8*n"},
          counts({0, 1, 2.5, 9}, {30, 37, 35, 86}),
          {"g ~ uniform(0, 2)"}};
  const double plain = log_likelihood(fit, {1.1});
  fit.first = "n ~ poisson(25)";
  EXPECT_NEAR(log_likelihood(fit, {1.1}), plain + log_poisson_of(30, 25), 1e-9);
  fit.observe = "count ~ binomial(n, 1)";
  EXPECT_NEAR(log_likelihood(fit, {1.1}), plain + log_poisson_of(30, 25), 1e-7);
}

}  // namespace
}  // namespace tallywalk
