#include "host/kinds/fit/reference/varying_rates.hpp"

#include <algorithm>
#include <array>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <numeric>

#include "host/kinds/birth_death/reference/smooth_span.hpp"

namespace tallywalk {
namespace {

/// The costs of bounding the rates over an interval, of finding their coefficients at a time, and
/// of evaluating them at three states.
constexpr double enclosure_cost = 5000;
constexpr double coefficients_cost = 8000;
constexpr double evaluation_cost = 2000;

/// The Gauss-Legendre rule on (0, 1), with the integrals of its interpolating polynomial.
struct CollocationRule {
  static constexpr unsigned size = 8;

  CollocationRule() {
    using Gauss = boost::math::quadrature::gauss<double, size>;
    std::array<double, size> x{};
    for (unsigned i = 0; i < size; ++i) {
      x[i] = (i % 2 == 0 ? 1 : -1) * Gauss::abscissa()[i / 2];
      nodes[i] = (1 + x[i]) / 2;
      weights[i] = Gauss::weights()[i / 2] / 2;
    }
    for (unsigned i = 0; i < size; ++i) {
      for (unsigned j = 0; j < size; ++j) {
        double sum = 1 - x[i];
        for (unsigned k = 1; k < size; ++k) {
          sum += std::legendre(k, x[j]) * (std::legendre(k - 1, x[i]) - std::legendre(k + 1, x[i]));
        }
        to_end[i][j] = weights[j] * sum / 2;
      }
    }
  }

  std::array<double, size> nodes{};
  std::array<double, size> weights{};
  /// Row i holds the weights of the integral from node i to 1.
  std::array<std::array<double, size>, size> to_end{};
};

double growth_integral(double rate, double time) {
  return rate == 0 ? time : std::expm1(rate * time) / rate;
}

// Kendall (1948) showed that the law depends on the rates only through their integrals with the
// weight g(s), the mean growth from time s to the end. Constant rates with the same integrals are
// weighted means.
class WeightedRates {
 public:
  WeightedRates(const Process& process, Budget& budget) : process_(process), budget_(budget) {}

  /// Returns false if the rates are not linear. The caller may know that they are at the middle.
  bool add(const TimeInterval& interval, bool is_known_linear) {
    const double length = interval.to - interval.from;
    if (!interval.is_steady && is_known_linear) {
      return add_smooth(interval.from, length);
    }
    budget_.spend(coefficients_cost);
    const auto rates = process_.linear(std::midpoint(interval.from, interval.to));
    if (!interval.is_steady) {
      return rates && add_smooth(interval.from, length);
    }
    if (rates) {
      grow((rates->lambda - rates->mu) * length);
      accumulate(*rates, growth_integral(rates->lambda - rates->mu, length));
    }
    return rates.has_value();
  }

  LinearRates means(double duration) const {
    const double total = growth_integral(log_growth_ / duration, duration);
    return {sums_.lambda / total, sums_.mu / total, sums_.a / total};
  }

  bool has_births_and_immigration() const { return sums_.lambda > 0 && sums_.a > 0; }

 private:
  /// Within an interval whose formulas are linear at its middle, three states give the
  /// coefficients.
  std::optional<LinearRates> rates_at(double time) {
    budget_.spend(evaluation_cost);
    constexpr double far = 0x1p30;
    const double arrivals = process_.birth()(0, time);
    const Rates near = process_.rates(1, time);
    const Rates there = process_.rates(static_cast<std::int64_t>(far), time);
    const LinearRates rates{(there.birth - arrivals) / far, there.death / far, arrivals};
    const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-12 * b; };
    const bool is_linear = Rates{rates.lambda, rates.mu}.valid() && Rates::usable(arrivals) &&
                           is_near(rates.lambda + arrivals, near.birth) &&
                           is_near(rates.mu, near.death);
    return is_linear ? std::optional(rates) : process_.linear(time);
  }

  void grow(double exponent) {
    const double factor = std::exp(exponent);
    log_growth_ += exponent;
    sums_ = {sums_.lambda * factor, sums_.mu * factor, sums_.a * factor};
  }

  void accumulate(const LinearRates& rates, double weight) {
    sums_ = {sums_.lambda + weight * rates.lambda, sums_.mu + weight * rates.mu,
             sums_.a + weight * rates.a};
  }

  bool add_smooth(double from, double length) {
    static const CollocationRule rule;
    std::array<LinearRates, CollocationRule::size> rates;
    std::array<double, CollocationRule::size> exponents{};
    double largest = 0;
    for (unsigned i = 0; i < CollocationRule::size; ++i) {
      const auto found = rates_at(from + length * rule.nodes[i]);
      if (!found || (found->lambda > 0 && found->a > 0)) {
        return false;
      }
      rates[i] = *found;
      exponents[i] = (found->lambda - found->mu) * length;
      largest = std::max(largest, std::abs(exponents[i]));
    }
    // The rule integrates the weight to about 12 digits while that changes by under e^4.
    if (largest > 4) {
      budget_.require(2 * largest * evaluation_cost);
      const int parts = 1 + static_cast<int>(largest / 3);
      bool is_linear = true;
      for (int part = 0; part < parts && is_linear; ++part) {
        is_linear = add_smooth(from + part * length / parts, length / parts);
      }
      return is_linear;
    }
    const auto integral = [&](const auto& weights) {
      return std::inner_product(weights.begin(), weights.end(), exponents.begin(), 0.0);
    };
    grow(integral(rule.weights));
    for (unsigned i = 0; i < CollocationRule::size; ++i) {
      accumulate(rates[i], length * rule.weights[i] * std::exp(integral(rule.to_end[i])));
    }
    return true;
  }

  const Process& process_;
  Budget& budget_;
  LinearRates sums_ = {};
  double log_growth_ = 0;
};

}  // namespace

std::vector<TimeInterval> smooth_intervals(const Process& process, std::int64_t low,
                                           std::int64_t high, double duration, Budget& budget) {
  if (!process.depends_on_time()) {
    return {{0, duration, true}};
  }
  // Rounding blurs a jump over a short time, which belongs to the interval after it.
  const double blur = 1e-10 * duration;
  std::vector<TimeInterval> intervals;
  for (double from = 0, reached = 0; reached < duration;) {
    const SmoothSpan span = smooth_span(process, low, high, reached, duration, blur);
    budget.spend(enclosure_cost * span.evaluations);
    reached = span.end;
    if (!span.sliver || (reached == duration && intervals.empty())) {
      intervals.push_back({std::exchange(from, reached), reached, span.steady});
    }
  }
  intervals.back().to = duration;
  return intervals;
}

std::optional<LinearRates> equivalent_linear_rates(const Process& process, double start,
                                                   double duration, Budget& budget) {
  if (!process.depends_on_time()) {
    return process.linear();
  }
  if (!process.linear(start + duration / 2)) {
    return std::nullopt;
  }
  const Process shifted = process.starting_at(start);
  // The states 0 and 1 show every coefficient of a linear rate.
  const std::vector<TimeInterval> intervals = smooth_intervals(shifted, 0, 1, duration, budget);
  if (intervals.size() == 1 && intervals[0].is_steady) {
    return shifted.linear(duration / 2);
  }
  WeightedRates weighted(shifted, budget);
  const auto add = [&](const TimeInterval& interval) {
    return weighted.add(interval, intervals.size() == 1);
  };
  if (!std::ranges::all_of(intervals, add) || weighted.has_births_and_immigration()) {
    return std::nullopt;
  }
  const LinearRates means = weighted.means(duration);
  return std::isfinite(means.lambda + means.mu + means.a) ? std::optional(means) : std::nullopt;
}

}  // namespace tallywalk
