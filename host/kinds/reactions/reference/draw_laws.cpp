#include "host/kinds/reactions/reference/draw_laws.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

namespace tallywalk {
namespace {

namespace policies = boost::math::policies;
using Quiet = policies::policy<
    policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
    policies::pole_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>>;

double lower_gamma(double shape, double x) {
  return boost::math::gamma_p(shape, x, Quiet());
}

double lower_beta(double a, double b, double x) {
  return boost::math::ibeta(a, b, std::clamp(x, 0.0, 1.0), Quiet());
}

double standard_normal_below(double z) {
  return 0.5 * std::erfc(-z / std::numbers::sqrt2);
}

double counts_up_to(Distribution distribution, double k, double a, double b) {
  switch (distribution) {
    case Distribution::poisson:
      return a == 0 ? 1 : 1 - lower_gamma(k + 1, a);
    case Distribution::binomial:
      return k >= a ? 1 : 1 - lower_beta(k + 1, a - k, b);
    case Distribution::bernoulli:
      return k >= 1 ? 1 : 1 - a;
    case Distribution::negative_binomial:
      return lower_beta(b, k + 1, b / (a + b));
    default:
      return -std::expm1(-(k + 1) * std::log1p(1 / a));
  }
}

}  // namespace

double distribution_function(Distribution distribution, double x, const Arguments<double>& values) {
  const auto [a, b, c] = values;
  if (info(distribution).is_discrete) {
    return x < 0 ? 0 : counts_up_to(distribution, x, a, b);
  }
  const double z = (x - a) / b;
  switch (distribution) {
    case Distribution::normal:
      return b > 0 ? standard_normal_below(z) : NAN;
    case Distribution::lognormal:
      return b > 0 ? standard_normal_below((std::log(x) - a) / b) : NAN;
    case Distribution::uniform:
      return (x - a) / (b - a);
    case Distribution::exponential:
      return -std::expm1(-a * x);
    case Distribution::gamma:
      return lower_gamma(a, b * x);
    case Distribution::beta:
      return lower_beta(a, b, x);
    case Distribution::cauchy:
      return 0.5 + std::atan(z) / std::numbers::pi;
    case Distribution::student_t: {
      const double tail = 0.5 * lower_beta(a / 2, 0.5, a / (a + std::pow((x - b) / c, 2)));
      return x < b ? tail : 1 - tail;
    }
    case Distribution::laplace:
      return z < 0 ? 0.5 * std::exp(z) : 1 - 0.5 * std::exp(-z);
    case Distribution::inverse_gamma:
      return 1 - lower_gamma(a, b / x);
    case Distribution::weibull:
      return -std::expm1(-std::pow(x / b, a));
    default:
      return NAN;
  }
}

std::pair<double, double> probability_span(Distribution distribution, double x,
                                           const Arguments<double>& a) {
  const auto below = [&](double at) { return distribution_function(distribution, at, a); };
  if (info(distribution).is_discrete) {
    return {below(x - 1), below(x)};
  }
  // Much of a law's mass may lie closer to an end of its support than a double can show.
  if (info(distribution).support != Domain::real && x >= 0 && x < 1e-300) {
    return {0, below(1e-300)};
  }
  if (distribution == Distribution::beta && x > 1 - 0x1p-40) {
    return {below(1 - 0x1p-40), 1};
  }
  const double point = below(x);
  return {point, point};
}

CountMoments count_moments(Distribution distribution, const Arguments<double>& values) {
  const double a = values[0];
  const double b = values[1];
  switch (distribution) {
    case Distribution::poisson:
      return {a, a};
    case Distribution::binomial:
      return {a * b, a * b * (1 - b)};
    case Distribution::bernoulli:
      return {a, a * (1 - a)};
    case Distribution::negative_binomial:
      return {a, a + a * a / b};
    case Distribution::geometric:
      return {a, a * (1 + a)};
    default:
      return {a, 0};
  }
}

}  // namespace tallywalk
