#include "host/kinds/fit/reference/propagation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>

#include "host/kinds/birth_death/reference/laguerre_series.hpp"
#include "host/kinds/fit/reference/varying_rates.hpp"

namespace tallywalk {
namespace {

/// Past this many jumps of uniformisation, the Laguerre series is usually the cheaper.
constexpr double stiff_jumps = 2000;

void carry_by_series(const RateTable& rates, double duration, std::vector<double>& p,
                     Budget& budget) {
  constexpr double tolerance = 1e-15;
  constexpr double best_terms = 44;
  // This keeps empty states from passing through slow subnormal numbers.
  for (double& value : p) {
    value += 1e-100;
  }
  for (double left = duration, step = duration / 4; left > 0;) {
    step = std::min(step, left);
    auto [next, terms, remainder] = LaguerreSeries(rates, step).sum(p, 1, tolerance);
    budget.spend(8 * static_cast<double>(p.size() + 100) * (terms + 30));
    if (remainder <= tolerance) {
      p = std::move(next);
      left -= step;
    }
    step *= remainder <= tolerance ? std::clamp(std::pow(best_terms / terms, 2), 0.9, 8.0) : 0.3;
  }
  for (double& value : p) {
    value = std::max(value, 0.0);
  }
}

class Propagator {
 public:
  Propagator(const Process& process, const Propagation& how, Budget& budget)
      : process_(process), how_(how), budget_(budget), log_error_(-how.depth) {}

  double log_error() const { return log_error_; }

  /// Advances both laws under constant rates, which are those at `time`.
  void step(RateTable rates, double time, double duration, WindowedLaw& law) {
    if (!law.killed.empty()) {
      RateTable absorbing = rates;
      absorbing.close_open_ends();
      carry(absorbing, duration, law.killed);
      law.killed.front() *= rates.death.front() > 0 ? 0 : 1;
      law.killed.back() *= rates.birth.back() > 0 ? 0 : 1;
    }
    rates.death.front() = rates.birth.back() = 0;
    carry(rates, duration, law.reflected);
    for (const std::int64_t state : rates.invalid) {
      if (how_.direction == Direction::forward &&
          law.reflected[state - law.first] > negligible_mass) {
        process_.refuse(state, time);
      }
    }
  }

  /// Advances the law with the rates frozen at the middle of each of so many parts of an interval.
  WindowedLaw midpoint_rule(const std::vector<TimeInterval>& intervals, int parts,
                            WindowedLaw law) {
    std::vector<std::pair<double, double>> steps;
    for (const auto& [from, to, is_steady] : intervals) {
      const int count = is_steady ? 1 : parts;
      for (int k = 0; k < count; ++k) {
        steps.emplace_back(from + (k + 0.5) * (to - from) / count, (to - from) / count);
      }
    }
    if (how_.direction == Direction::backward) {
      std::ranges::reverse(steps);
    }
    for (const auto& [time, duration] : steps) {
      budget_.spend(10 * tabulation_cost(process_, std::ssize(law.reflected)));
      step(tabulate(process_, law.first, law.last(), time), time, duration, law);
    }
    return law;
  }

 private:
  void carry(const RateTable& rates, double duration, std::vector<double>& p) {
    const double jumps = clock_rate(rates) * duration;
    if (how_.may_use_series && how_.direction == Direction::forward && jumps > stiff_jumps) {
      carry_by_series(rates, duration, p, budget_);
      log_error_ = std::max(log_error_, std::log(Propagation::series_error));
    } else {
      uniformise_law(rates, duration, how_.direction, how_.depth, p, budget_);
    }
  }

  const Process& process_;
  const Propagation& how_;
  Budget& budget_;
  double log_error_;
};

/// Extrapolates the midpoint rule to a step of 0, by Neville's scheme in the square of the step. It
/// works on logs, which keeps a law positive and is far more accurate in its tails.
class LogExtrapolation {
 public:
  /// Takes the rule's result with so many parts, and replaces it by the best estimate.
  void add(int parts, std::vector<double>& p) {
    constexpr std::size_t max_columns = 6;
    std::vector<double> best(p.size());
    std::ranges::transform(p, best.begin(), [](double x) { return std::log(x + 1e-300); });
    const std::vector<double> plain = best;
    correction_.assign(p.size(), 1);
    for (std::size_t k = 0; k < row_.size(); ++k) {
      const double ratio = static_cast<double>(parts) / parts_[parts_.size() - 1 - k];
      for (std::size_t j = 0; j < p.size(); ++j) {
        correction_[j] = (best[j] - row_[k][j]) / (ratio * ratio - 1);
        row_[k][j] = best[j];
        best[j] += correction_[j];
      }
    }
    // Where the series was cut off, the logs are noise, which must not grow.
    for (std::size_t j = 0; j < p.size(); ++j) {
      p[j] *= std::exp(std::min(best[j] - plain[j], 3.0));
    }
    parts_.push_back(parts);
    if (row_.size() < max_columns) {
      row_.push_back(std::move(best));
    }
  }

  /// Estimates the relative error of the weighted sum of the last result.
  double error(const std::vector<double>& p, std::span<const double> weights) const {
    double sum = 1e-300;
    double change = 0;
    for (std::size_t j = 0; j < p.size(); ++j) {
      sum += weights[j] * p[j];
      change += weights[j] * p[j] * std::abs(correction_[j]);
    }
    return change / sum;
  }

 private:
  std::vector<int> parts_;
  std::vector<std::vector<double>> row_;
  std::vector<double> correction_;
};

}  // namespace

WindowedLaw WindowedLaw::on_window(std::int64_t low, std::int64_t high) const {
  const auto size = static_cast<std::size_t>(high - low + 1);
  WindowedLaw moved{low, std::vector<double>(size), std::vector<double>(killed.empty() ? 0 : size)};
  for (std::int64_t state = first; state <= last(); ++state) {
    moved.reflected[std::clamp(state, low, high) - low] += reflected[state - first];
    if (!killed.empty() && state >= low && state <= high) {
      moved.killed[state - low] = killed[state - first];
    }
  }
  return moved;
}

double propagate(const Process& process, RateCache& cache, const Propagation& how,
                 std::span<const double> weights, WindowedLaw& law, Budget& budget) {
  if (!process.depends_on_time()) {
    Propagator propagator(process, how, budget);
    propagator.step(cache.slice(law.first, law.last()), 0, how.duration, law);
    return propagator.log_error();
  }
  const Process shifted = process.starting_at(how.start);
  Propagator propagator(shifted, how, budget);
  const auto intervals = smooth_intervals(shifted, law.first, law.last(), how.duration, budget);
  const bool is_steady = std::ranges::all_of(intervals, &TimeInterval::is_steady);
  LogExtrapolation reflected;
  LogExtrapolation killed;
  for (int parts = 1;; parts += parts < 4                    ? 1
                                : (parts & (parts - 1)) == 0 ? parts / 2
                                                             : parts / 3) {
    WindowedLaw next = propagator.midpoint_rule(intervals, parts, law);
    if (!is_steady) {
      reflected.add(parts, next.reflected);
      killed.add(parts, next.killed);
    }
    const double sum =
        std::inner_product(weights.begin(), weights.end(), next.reflected.begin(), 0.0);
    // A sum that is lost in the error would never settle, and the caller tries again.
    const bool is_lost = parts > 2 && std::log(sum * how.tolerance) < propagator.log_error();
    if (is_steady || is_lost || reflected.error(next.reflected, weights) < how.tolerance) {
      law = std::move(next);
      return propagator.log_error();
    }
  }
}

}  // namespace tallywalk
