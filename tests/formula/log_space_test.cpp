// Formulas in log space, against the formula as written and against values worked out by hand.
#include "host/formula/log_space.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "host/formula/domain.hpp"
#include "host/formula/parse.hpp"
#include "host/numerics/transform.hpp"

namespace tallywalk {
namespace {

constexpr double inf = HUGE_VAL;

Formula in_x_and_p(const std::string& text) {
  const DataTable data{.names = {"u", "hit"}, .columns = {{-2, 1, 3}, {0, 1, 0}}};
  return parse_formula(text, {{"x", "p"}, {}, std::make_shared<DataTable>(data)}, "formula");
}

const std::vector<Bounds> bounds = {{}, {0, 1}};

TEST(LogSpace, KeepsOrdinaryValues) {
  for (const char* text : {"log(1 + exp(x))",
                           "log1p(2*exp(x))",
                           "log1p(-p)",
                           "log1p(-logistic(x))",
                           "log(x^2*p)",
                           "log(x^10)",
                           "log(-x^11)",
                           "log(p*exp(-x^2) + (1 - p)*exp(x)/3)",
                           "log(exp(x) + x + 9)",
                           "log(2*exp(x) - exp(x - p))",
                           "log(exp(x^2) - 1)",
                           "log(1 - exp(-x^2))",
                           "log(1 - 1/(1 + exp(-x)))",
                           "log(1 - exp(x)/(1 + exp(x)))",
                           "log((1 + tanh(x))/2)",
                           "log(1 - (1 + erf(x))/2)",
                           "log(1 - (1 - erf(x^2)))",
                           "sum(log(if(hit, (1 + erf(x*u))/2, 1 - (1 + erf(x*u))/2)))",
                           "sum(log(if(hit, logistic(x*u), 1 - logistic(x*u))))",
                           "log(sum(exp(x*u)))",
                           "log(sum(u*exp(x*x*u)))",
                           "sum(log(p^hit*(1 - p)^(1 - hit)))",
                           "sum(log(abs(x^u)))",
                           "log(sqrt(exp(x)/p))",
                           "log(if(x > 0, exp(-x), 0))",
                           "log(if(x > 0, x*exp(-x), -x))",
                           "log(x*exp(x))",
                           "logit(logistic(x))",
                           "log(1 - p^2)",
                           "sum(log(hit*exp(x) + (1 - hit)*p))"}) {
    const Formula formula = in_x_and_p(text);
    const Formula rewritten = in_log_space(formula, bounds);
    for (const double x : {-0.9, 0.4, 0.8}) {
      const double expected = formula({x, 0.3});
      const double got = rewritten({x, 0.3});
      if (std::isfinite(expected)) {
        EXPECT_NEAR(got, expected, 1e-11) << text << " at " << x;
      } else {
        EXPECT_TRUE(got == expected || (std::isnan(got) && std::isnan(expected)))
            << text << " at " << x;
      }
    }
  }
}

TEST(LogSpace, NeitherOverflowsNorUnderflows) {
  const double log_root_pi = std::log(std::numbers::pi) / 2;
  const std::pair<const char*, double> at_a_thousand[] = {
      {"log(1 + exp(x))", 1000},
      {"log1p(exp(x))", 1000},
      {"log(exp(x) - 1)", 1000},
      {"log(1 + exp(x) + exp(2*x))", 2000},
      {"log(exp(-x^2/2)/sqrt(2*pi))", -5e5 - log_root_pi - std::log(2) / 2},
      {"log(p*exp(-x) + (1 - p)*exp(-2*x))", -1000 + std::log(0.25)},
      {"log(x*exp(-x) - exp(-x))", -1000 + std::log(999)},
      {"log(1 - logistic(x))", -1000},
      {"log(1 - 1/(1 + exp(-x)))", -1000},
      {"log(1 - tanh(x))", std::log(2) - 2000},
      {"log(1 - erf(x))", -1e6 - std::log(1000) - log_root_pi - 5e-7},
      {"log(p^x*x^400)", 1000 * std::log(0.25) + 400 * std::log(1000)},
      {"log(sum(exp(u*x)))", 3000},
      {"log(sum(hit*exp(u*x)))", 1000},
      {"log(if(x > 0, exp(-x), 0))", -1000},
      {"sum(log(hit*exp(-x) + (1 - hit)*p))", -1000 + 2 * std::log(0.25)}};
  for (const auto& [text, expected] : at_a_thousand) {
    EXPECT_NEAR(in_log_space(in_x_and_p(text), bounds)({1000, 0.25}), expected, 1e-8) << text;
  }
}

TEST(LogSpace, KeepsTheDigitsOfLog1p) {
  EXPECT_NEAR(in_log_space(in_x_and_p("log1p(-exp(x))"), bounds)({-50, 0.5}) / std::exp(-50), -1,
              1e-14);
}

TEST(Unconstrained, AddsTheJacobianOfTheSharedTransform) {
  const Formula formula = in_x_and_p("sin(x) + x*p");
  for (const Bounds range : {Bounds{}, {2, inf}, {-inf, -3}, {-1, 4}}) {
    const ConstrainingTransform transform(range);
    const std::vector<Bounds> both = {range, {}};
    for (const double u : {-2.0, 0.0, 1.5}) {
      const double x = transform.value(u);
      EXPECT_NEAR(unconstrained(formula, both)({u, 2}), formula({x, 2}) + transform.log_jacobian(u),
                  1e-13);
      EXPECT_NEAR(transform.inverse(x), u, 1e-13);
      EXPECT_NEAR(transform.derivative(u),
                  (transform.value(u + 1e-6) - transform.value(u - 1e-6)) / 2e-6, 1e-8);
      EXPECT_NEAR(std::log(std::abs(transform.derivative(u))), transform.log_jacobian(u), 1e-13);
    }
  }
}

TEST(Unconstrained, TakesTheDistanceFromABoundFromTheFreeVariable) {
  const std::vector<Bounds> ranges = {{5, inf}, {0, 1}};
  const Formula formula =
      in_x_and_p("-0.9*log(x - 5) - 0.9*log(1 - p) - 0.5*log1p(-p) + 0.5*log(p*(1 - p))");
  EXPECT_NEAR(unconstrained(in_log_space(formula, ranges), ranges)({-2000, 900}), -200 - 90, 1e-9);
}

TEST(Domain, OffersBoundsThatExcludeAnUndefinedPoint) {
  const std::vector<Bounds> none(2);
  const auto offer = [&](const char* text, std::vector<double> point) {
    const auto found = bounds_that_exclude(in_x_and_p(text), none, point);
    return found ? std::tuple(found->variable, found->bounds.low, found->bounds.high)
                 : std::tuple(-1, 0.0, 0.0);
  };
  EXPECT_EQ(offer("log(x) - p^2", {-1, -1}), std::tuple(0, 0.0, inf));
  EXPECT_EQ(offer("log(p) + log(1 - p) + log(x)", {1, 1.5}), std::tuple(1, 0.0, 1.0));
  EXPECT_EQ(offer("sum(sqrt(x - u))", {2, 0}), std::tuple(0, 3.0, inf));
  EXPECT_EQ(offer("log(x + p)", {-2, 1}), std::tuple(-1, 0.0, 0.0));
}

}  // namespace
}  // namespace tallywalk
