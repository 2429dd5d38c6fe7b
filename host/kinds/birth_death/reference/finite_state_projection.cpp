#include "host/kinds/birth_death/reference/finite_state_projection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "host/kinds/birth_death/reference/extrapolation.hpp"
#include "host/kinds/birth_death/reference/smooth_span.hpp"
#include "host/kinds/birth_death/reference/uniformised.hpp"

namespace tallywalk {
namespace {

// These tolerances hold for each step, and are shares of the mass that can still move.
constexpr double series_tolerance = 2e-15;
constexpr double extrapolation_tolerance = 2e-13;
constexpr double leak_tolerance = 1e-14;
constexpr double trimmed = 1e-16;
constexpr double rounding = 1e-14;

/// A step of the Laguerre series costs more than this many jumps of uniformisation.
constexpr double jumps_per_series = 100;
/// The mean number of jumps in a uniformised step. The Poisson tails add a quarter to them.
constexpr double jumps_per_step = 1024;
/// On a narrower window the steps cost too little to choose between.
constexpr std::size_t least_uniformised_states = 2048;

/// The longest step across a jump of a rate, as a share of the last time.
constexpr double longest_sliver = 1e-14;

/// This mass fills empty states, which would otherwise pass through slow subnormal numbers.
constexpr double floor_mass = 1e-100;

/// Returns the mass that leaked out of the window. Nothing leaks below 0.
double leak_below(const Piece& law) {
  return law.first == 0 ? 0 : std::abs(law.p.front());
}

double leak_above(const Piece& law) {
  return std::abs(law.p.back());
}

/// Makes the outermost states absorb, unless the lowest is 0.
RateTable with_sinks(RateTable rates) {
  if (rates.first > 0) {
    rates.close(rates.first);
  }
  rates.close(rates.last());
  return rates;
}

/// Empties the outermost states, and returns what they held. What is left is the law of the process
/// killed there, which lies below the true law by just that mass.
double drain(Piece& law) {
  const double leak = leak_below(law) + leak_above(law);
  law.p.front() = law.first == 0 ? law.p.front() : 0;
  law.p.back() = 0;
  return leak;
}

}  // namespace

FiniteStateProjection::FiniteStateProjection(const Process& process, Piece start, double horizon,
                                             Budget& budget)
    : segments_(
          std::make_shared<std::vector<TimeSegment>>(time_segments(process, horizon, budget))),
      segment_(segments_->data()),
      budget_(&budget),
      cache_(process),
      horizon_(horizon),
      moving_(std::move(start)) {
  begin();
}

FiniteStateProjection::FiniteStateProjection(const FiniteStateProjection& other, Piece start)
    : segments_(other.segments_),
      segment_(segments_->data()),
      budget_(other.budget_),
      cache_(process()),
      horizon_(other.horizon_),
      moving_(std::move(start)) {
  begin();
}

void FiniteStateProjection::begin() {
  remove_absorbed();
  const RateTable rates = rates_at(moving_.first, moving_.last(), 0);
  const double fastest = std::ranges::max(rates.birth) + std::ranges::max(rates.death);
  step_ = std::min(2 / fastest, horizon_);
}

RateTable FiniteStateProjection::rates_at(std::int64_t low, std::int64_t high, double time) {
  if (!process().depends_on_time()) {
    return cache_.slice(low, high);
  }
  budget_->spend(tabulation_cost(process(), high - low + 1));
  return tabulate(process(), low, high, time);
}

double FiniteStateProjection::law_at(double time, std::vector<Piece>& parts) {
  assert(time_ <= time && time <= horizon_);
  while (time_ < time && scale_ > 0) {
    if (!planned_) {
      plan(time);
    }
    if (planned_->end > time) {
      const double fraction = (time - time_) / (planned_->end - time_);
      auto [p, terms, remainder] = series_->sum(padded_.p, fraction, series_tolerance);
      budget_->spend(static_cast<double>(p.size()) * terms);
      Piece law{padded_.first, std::move(p)};
      const double leak = drain(law);
      return report(std::move(law), planned_->error + leak, time, parts);
    }
    commit();
  }
  return report(moving_, 0, time, parts);
}

void FiniteStateProjection::plan(double next_observation) {
  const double uniformised_end = series_has_adapted_ ? plan_jumps(next_observation) : 0;
  while (!planned_) {
    Trial trial = attempt(next_observation, uniformised_end);
    const double length = trial.end - time_;
    const bool contained = fit_margins(trial.law, trial.converged);
    if (!trial.converged) {
      step_ = 0.4 * length;
    } else if (contained) {
      // A step that was cut short says nothing against a longer one.
      step_ = std::max(length * trial.stretch, trial.stretch < 1 ? 0 : step_);
      planned_ = std::move(trial);
    }
  }
}

/// Sharp peaks that drift keep the series' steps short, and uniformisation is then cheaper. Returns
/// the end of such a step and sets its margins, or else returns 0.
double FiniteStateProjection::plan_jumps(double next_observation) {
  if (process().depends_on_time() || moving_.p.size() < least_uniformised_states) {
    return 0;
  }
  const RateTable rates = rates_at(moving_.first, moving_.last(), time_);
  const double clock = clock_rate(rates);
  const double end = std::min({time_ + jumps_per_step / clock, next_observation, segment_->until});
  const double length = end - time_;
  if (clock * step_ > jumps_per_series || clock * length < jumps_per_series) {
    return 0;
  }
  const auto reach = [&](double outwards, double inwards) {
    return 16 + std::llround(std::max(outwards - inwards, 0.0) * length +
                             8 * std::sqrt(outwards * length));
  };
  margin_below_ = std::max<std::int64_t>(margin_below_, reach(rates.death[0], rates.birth[0]));
  margin_above_ =
      std::max<std::int64_t>(margin_above_, reach(rates.birth.back(), rates.death.back()));
  return end;
}

FiniteStateProjection::Trial FiniteStateProjection::attempt(double next_observation,
                                                            double uniformised_end) {
  const std::int64_t low = std::max<std::int64_t>(moving_.first - margin_below_, 0);
  const std::int64_t high = moving_.last() + margin_above_;
  if (high - low >= max_window || high > max_population) {
    throw RunError(
        fmt::format("by t = {:.3g} the exact law needs more than {} states", time_, max_window),
        "times", "the population explodes or spreads too far; set stop_at, or end sooner");
  }
  padded_ = {low, std::vector<double>(high - low + 1, floor_mass)};
  std::ranges::transform(moving_.p, padded_.p.begin() + (moving_.first - low),
                         [](double p) { return p + floor_mass; });
  if (uniformised_end > time_) {
    const RateTable rates = with_sinks(rates_at(low, high, time_));
    // The margins may hold far faster states than the law does.
    if (clock_rate(rates) * (uniformised_end - time_) < 2 * jumps_per_step) {
      return uniformised_step(rates, uniformised_end);
    }
  }
  if (time_ == segment_->until && time_ < horizon_) {
    ++segment_;
  }
  const double end = std::min(time_ + step_, segment_->until);
  if (!(end > time_)) {
    throw RunError(fmt::format("at t = {:g} the rates are too fast for the exact reference", time_),
                   "times", "look for a rate that grows without bound");
  }
  if (!process().depends_on_time()) {
    return steady_step(rates_at(low, high, time_), end);
  }
  const SmoothSpan span = smooth_span(process(), low, high, time_, end, sliver_);
  // Rounding can blur a jump over many slivers, as it does that of (10 + t > 10), so they grow.
  sliver_ = span.sliver ? std::min(4 * (span.end - time_), longest_sliver * horizon_) : 0;
  budget_->spend(4 * span.evaluations * tabulation_cost(process(), 1));
  return span.steady ? steady_step(rates_at(low, high, std::midpoint(time_, span.end)), span.end)
                     : varying_step(std::min(span.end, next_observation));
}

FiniteStateProjection::Trial FiniteStateProjection::steady_step(RateTable rates, double end) {
  constexpr double best_terms = 40;
  series_.emplace(with_sinks(std::move(rates)), end - time_);
  auto [p, terms, remainder] = series_->sum(padded_.p, 1, series_tolerance);
  budget_->spend(static_cast<double>(p.size() + 100) * (terms + 30));
  series_has_adapted_ = terms > 0.6 * best_terms;
  return {.law = {padded_.first, std::move(p)},
          .end = end,
          .error = LaguerreSeries::amplification * remainder + rounding,
          .converged = remainder <= series_tolerance,
          .stretch = std::pow(best_terms / terms, 0.8)};
}

/// Leaves the length of the series' next step as it is.
FiniteStateProjection::Trial FiniteStateProjection::uniformised_step(const RateTable& rates,
                                                                     double end) {
  constexpr double depth = 38;
  constexpr double rounding_per_jump = 5e-16;
  const double length = end - time_;
  const double cost = uniformisation_cost(rates, length);
  // The operations of this budget are those of the series, each of which takes as long as 3 here.
  budget_->spend(cost / 3);
  Budget paid(std::numeric_limits<double>::infinity(), RunError(""));
  series_has_adapted_ = false;
  Piece law = padded_;
  uniformise_law(rates, length, Direction::forward, depth, law.p, paid);
  return {.law = std::move(law),
          .end = end,
          .error = rounding + rounding_per_jump * clock_rate(rates) * length,
          .converged = true,
          .stretch = step_ / length};
}

FiniteStateProjection::Trial FiniteStateProjection::varying_step(double end) {
  const auto rates = [&](double time) {
    budget_->spend(20 * static_cast<double>(padded_.p.size() + 20));
    return with_sinks(rates_at(padded_.first, padded_.last(), time));
  };
  auto [p, columns, error] = extrapolate(rates, padded_.p, time_, end, extrapolation_tolerance);
  const double room = 0.8 * std::pow(extrapolation_tolerance / error, 1.0 / (2 * columns - 1));
  const bool could_go_higher = columns < Extrapolation::max_columns;
  return {.law = {padded_.first, std::move(p)},
          .end = end,
          .error = error + rounding,
          .converged = error <= extrapolation_tolerance,
          .stretch = std::clamp(room, could_go_higher ? 1.25 : 0.5, 8.0)};
}

/// Widens a margin that leaked, narrows one that is idle, and tells whether both held.
bool FiniteStateProjection::fit_margins(const Piece& law, bool converged) {
  const auto fit = [&](std::int64_t& margin, double leak) {
    if (leak > leak_tolerance) {
      margin = converged ? 2 * margin : margin;
      return false;
    }
    margin = leak > 1e-4 * leak_tolerance ? margin + margin / 2 : margin - margin / 8;
    return true;
  };
  const bool below = fit(margin_below_, leak_below(law));
  const bool above = fit(margin_above_, leak_above(law));
  return below && above;
}

void FiniteStateProjection::commit() {
  Piece& law = planned_->law;
  const double leak = drain(law);
  error_ += scale_ * (planned_->error + leak + law.trim(trimmed));
  // The next step is likely to go a little further than this one.
  margin_below_ = std::max(margin_below_, 8 + 3 * (moving_.first - law.first) / 2);
  margin_above_ = std::max(margin_above_, 8 + 3 * (law.last() - moving_.last()) / 2);
  moving_ = std::move(law);
  time_ = planned_->end;
  planned_.reset();
  remove_absorbed();
}

/// Takes the mass in absorbing states out of the window, and scales the rest to 1.
void FiniteStateProjection::remove_absorbed() {
  const RateTable rates = rates_at(moving_.first, moving_.last(), time_);
  invalid_mass_ = std::max(invalid_mass_, invalid_mass(moving_, rates, time_));
  const auto absorbs = [&](std::int64_t state) {
    return process().depends_on_time() ? std::ranges::count(process().stop_at(), state) > 0
                                       : !std::ranges::binary_search(rates.invalid, state);
  };
  for (std::int64_t k = 0; k < rates.size(); ++k) {
    if (rates.birth[k] == 0 && rates.death[k] == 0 && absorbs(rates.first + k)) {
      const double p = std::exchange(moving_.p[k], 0);
      if (p > 1e10 * floor_mass) {
        absorbed_[rates.first + k] += scale_ * p;
      }
    }
  }
  const double mass = moving_.mass();
  if (mass <= 1e10 * floor_mass || scale_ * mass < 1e-290) {
    scale_ = 0;
    return;
  }
  moving_.scale(1 / mass);
  scale_ *= mass;
}

double FiniteStateProjection::invalid_mass(const Piece& law, const RateTable& rates,
                                           double time) const {
  double mass = 0;
  for (const std::int64_t state : rates.invalid) {
    mass += scale_ * std::abs(law.p[state - law.first]);
    if (mass > negligible_mass) {
      process().refuse(state, time);
    }
  }
  return mass;
}

/// Appends the whole law to `parts`, and returns its error bound. `law` and `error` are shares of
/// the moving mass.
double FiniteStateProjection::report(Piece law, double error, double time,
                                     std::vector<Piece>& parts) {
  if (planned_) {
    invalid_mass_ =
        std::max(invalid_mass_, invalid_mass(law, rates_at(law.first, law.last(), time), time));
  }
  error += law.trim(trimmed);
  for (double& p : law.p) {
    p = p > 1e10 * floor_mass ? scale_ * p : 0;
  }
  if (scale_ > 0) {
    parts.push_back(std::move(law));
  }
  for (const auto& [state, p] : absorbed_) {
    parts.push_back({state, {p}});
  }
  return error_ + scale_ * error + 2 * invalid_mass_;
}

}  // namespace tallywalk
