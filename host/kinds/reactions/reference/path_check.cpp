#include "host/kinds/reactions/reference/path_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/kinds/reactions/model/timeline.hpp"
#include "host/kinds/reactions/reference/draw_laws.hpp"
#include "host/stats/goodness.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// Distribution functions are slow, so only this many draws from each law are tested.
constexpr double most_tested_draws = 1 << 18;

std::vector<int> outcomes_of_whole_paths(const ReactionModel& model) {
  std::vector<int> numbers;
  for (int k = 0; k < std::ssize(model.outcomes); ++k) {
    if (model.outcomes[k].kind != ModelOutcome::last) {
      numbers.push_back(k);
    }
  }
  return numbers;
}

/// Chernoff's two-sided bound for a `count` of events whose rate integrates to `expected`.
double count_p_value(double count, double expected) {
  const double deviance =
      count == 0 ? expected : count * std::log(count / expected) - count + expected;
  return std::isnan(deviance) ? 0 : std::min(1.0, 2 * std::exp(-deviance));
}

}  // namespace

PathCheck::PathCheck(const ReactionModel& model)
    : model_(model),
      dynamics_(model, outcomes_of_whole_paths(model)),
      counts_(model.reactions.size()),
      integrated_rates_(model.reactions.size()),
      rates_(model.reactions.size()) {
  for (std::size_t k = model.uncertain.tabled; k < model.uncertain.names.size(); ++k) {
    draws_.push_back({"the draws of " + model.uncertain.names[k]});
  }
  draws_.push_back({"the rows that were taken from uncertain"});
  for (int k = 0; k < std::ssize(model.reactions); ++k) {
    const ModelReaction& reaction = model.reactions[k];
    if (reaction.varies_smoothly) {
      smooth_reactions_.push_back(k);
    }
    first_draw_table_.push_back(draws_.size());
    for (const VariableTerm& term : reaction.terms) {
      draws_.push_back({fmt::format("the coefficient of {} in the reaction {}",
                                    model.names[term.species], reaction.label)});
    }
  }
  for (int k = 0; k < std::ssize(model.outcomes); ++k) {
    if (model.outcomes[k].kind == ModelOutcome::integral) {
      integrals_.push_back(k);
    }
  }
}

void PathCheck::contradict(const std::string& what) {
  if (contradiction_.empty()) {
    contradiction_ = fmt::format("in trajectory {} at t = {:g}, {}", path_.number,
                                 state_[model_.time_slot], what);
  }
}

void PathCheck::add_uniform(DrawTable& table, std::pair<double, double> span) {
  const double jitter = static_cast<double>(jitter_() >> 11) * 0x1p-53;
  if (const double uniform = std::lerp(span.first, span.second, jitter); !std::isnan(uniform)) {
    ++table.counts[static_cast<int>(std::clamp(uniform * uniform_bins, 0.0, uniform_bins - 1.0))];
    table.sum += uniform;
    ++table.draws;
  }
}

void PathCheck::test_draw(DrawTable& table, const DrawLaw& law, double value) {
  if (law.distribution == Distribution::flat) {
    if (value != std::round(law.arguments[0](state_))) {
      contradict(table.what + " is not its formula's value");
    }
  } else if (table.draws < most_tested_draws) {
    add_uniform(table, probability_span(law.distribution, value, law.values(state_)));
  }
}

void PathCheck::begin(const ClaimedPath& path) {
  path_ = path;
  state_ = dynamics_.first_state(path.parameters);
  const UncertainParameters& uncertain = model_.uncertain;
  for (std::size_t k = 0; k < uncertain.laws.size(); ++k) {
    test_draw(draws_[k], uncertain.laws[k], path.parameters[uncertain.tabled + k]);
  }
  if (const auto rows = static_cast<double>(uncertain.rows()); rows > 0) {
    const auto row = static_cast<double>(path.row);
    add_uniform(draws_[uncertain.laws.size()], {row / rows, (row + 1) / rows});
    if (row >= rows ||
        !std::ranges::equal(
            path.parameters.first(uncertain.tabled),
            std::span(uncertain.table).subspan(path.row * uncertain.tabled, uncertain.tabled))) {
      contradict("the parameters are no row of uncertain");
    }
  }
  integral_sizes_.assign(model_.outcomes.size(), 0);
  after_long_wait_ = false;
  next_boundary_ = next_time_ = next_jump_ = 0;
  dynamics_.settle(state_);
  refresh_rates();
}

void PathCheck::refresh_rates() {
  for (int k = 0; k < std::ssize(rates_); ++k) {
    rates_[k] = model_.reactions[k].varies_smoothly ? 0 : dynamics_.rate(k, state_);
  }
}

/// Halves the interval until Gauss's rule with three points agrees with Simpson's.
double PathCheck::smooth_integral(int reaction, double from, double to) {
  const auto rate_at = [&](double time) {
    state_[model_.time_slot] = std::clamp(time, from, std::max(from, just_before(to)));
    // A sampler cannot see a rate that is invalid only where it proposes nothing, or at a single
    // moment.
    const double rate = dynamics_.rate(reaction, state_);
    return std::isfinite(rate) ? rate : 0;
  };
  double total = 0;
  int halvings = 0;
  for (double low = from, length = to - from; low < to;) {
    const double high = std::min(to, std::max(low + length, std::nextafter(low, to)));
    const double radius = (high - low) / 2;
    const double centre = rate_at(low + radius);
    const double offset = radius * std::sqrt(0.6);
    const double gauss =
        (8 * centre + 5 * (rate_at(low + radius - offset) + rate_at(low + radius + offset))) / 9;
    const double simpson = (4 * centre + rate_at(low) + rate_at(high)) / 3;
    if (std::abs(gauss - simpson) * radius > 1e-4 * gauss * radius + 1e-7 && ++halvings < 10'000) {
      length = radius;
    } else {
      total += gauss * radius;
      low = high;
      length *= 2;
    }
  }
  return total;
}

void PathCheck::wait_until(double time, double duration) {
  // Two sums halve the chain of additions that each event waits for.
  std::array<double, 2> total = {};
  std::size_t k = 0;
  for (; k + 1 < rates_.size(); k += 2) {
    integrated_rates_[k] += rates_[k] * duration;
    integrated_rates_[k + 1] += rates_[k + 1] * duration;
    total[0] += rates_[k];
    total[1] += rates_[k + 1];
  }
  if (k < rates_.size()) {
    integrated_rates_[k] += rates_[k] * duration;
    total[0] += rates_[k];
  }
  rescaled_wait_ += (total[0] + total[1]) * duration;
  const double from = state_[model_.time_slot];
  for (const int outcome : integrals_) {
    const double area = time > from ? model_.outcomes[outcome].formula(state_) * (time - from) : 0;
    state_[dynamics_.outcome_slot(outcome)] += area;
    integral_sizes_[outcome] += std::abs(area);
  }
  for (const int reaction : smooth_reactions_) {
    const double integral = duration == time - from
                                ? smooth_integral(reaction, from, time)
                                : std::fmax(dynamics_.rate(reaction, state_), 0.0) * duration;
    integrated_rates_[reaction] += integral;
    rescaled_wait_ += integral;
  }
  state_[model_.time_slot] = time;
}

void PathCheck::end_wait(bool by_event) {
  const double wait = std::exchange(rescaled_wait_, 0);
  if (!(wait >= 0)) {
    return contradict("a rate is negative or undefined, or time runs backwards");
  }
  const int bin = static_cast<int>(std::min(2 * wait, wait_bins - 1.0));
  WaitTable& table = waits_[after_long_wait_ ? 1 : 0];
  ++(by_event ? table.events : table.censored)[bin];
  table.partial[bin] += wait - 0.5 * bin;
  after_long_wait_ = wait > std::numbers::ln2;
}

/// Takes the next of the path's values. The `scale` allows for rounding.
void PathCheck::compare_value(double expected, double scale, const std::string& name) {
  if (path_.values.empty()) {
    return contradict(name + " is not reported");
  }
  const double value = path_.values.front();
  path_.values = path_.values.subspan(1);
  if (std::isfinite(expected) ? !(std::abs(value - expected) <= 1e-9 * scale)
                              : std::isfinite(value)) {
    contradict(fmt::format("{} is reported as {}, but its events give {}", name, value, expected));
  }
}

void PathCheck::pass_boundary() {
  const double time = model_.boundaries[next_boundary_++];
  wait_until(time, time - state_[model_.time_slot]);
  if (next_jump_ < model_.jumps.size() && model_.jumps[next_jump_] == time) {
    ++next_jump_;
    dynamics_.settle(state_);
    refresh_rates();
  }
  if (model_.times[next_time_] == time) {
    ++next_time_;
    for (int k = 0; k < std::ssize(model_.reported); ++k) {
      const double value =
          k < model_.species ? state_[k] : model_.defined[k - model_.species](state_);
      compare_value(value, k < model_.species ? 0 : 1 + std::abs(value), model_.reported[k]);
    }
  }
}

void PathCheck::fire(const PathEvent& event) {
  const int reaction = event.reaction;
  const ModelReaction& own = model_.reactions[reaction];
  if (!((own.varies_smoothly ? dynamics_.rate(reaction, state_) : rates_[reaction]) > 0)) {
    contradict(fmt::format("the reaction {} fires although its rate is 0", own.label));
  }
  ++counts_[reaction];
  const std::span<const double> sizes = path_.coefficients.first(own.terms.size());
  path_.coefficients = path_.coefficients.subspan(sizes.size());
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    test_draw(draws_[first_draw_table_[reaction] + k], own.terms[k].law, sizes[k]);
  }
  dynamics_.fire(reaction, sizes, state_);
  if (dynamics_.is_watched() &&
      (dynamics_.settle(state_) || NetworkDynamics::has_stopped(state_))) {
    return refresh_rates();
  }
  for (const int other : dynamics_.dependents(reaction)) {
    rates_[other] = dynamics_.rate(other, state_);
  }
  for (const int other : smooth_reactions_) {
    rates_[other] = 0;
  }
}

void PathCheck::compare_outcomes() {
  const int count = static_cast<int>(model_.outcomes.size());
  for (int k = 0; k < count; ++k) {
    if (model_.outcomes[k].kind == ModelOutcome::last) {
      state_[dynamics_.outcome_slot(k)] = model_.outcomes[k].formula(state_);
    }
  }
  const bool met = !model_.given || condition_holds(*model_.given, state_);
  for (int k = 0; k < count; ++k) {
    const double value = state_[dynamics_.outcome_slot(k)];
    compare_value(met ? value : NAN, 1 + std::abs(value) + integral_sizes_[k],
                  model_.outcomes[k].name);
  }
  if (model_.given) {
    compare_value(met ? 1 : 0, 0, "given");
  }
}

void PathCheck::add(const ClaimedPath& path) {
  const std::vector<double>& boundaries = model_.boundaries;
  const double resolution = 0x1p-36 * model_.duration() +
                            0x1p-44 * std::max(std::abs(model_.start), std::abs(boundaries.back()));
  try {
    begin(path);
    for (const PathEvent& event : path.events) {
      if (!(event.time < boundaries.back())) {
        return contradict("an event follows the last time");
      }
      while (boundaries[next_boundary_] <= event.time) {
        pass_boundary();
      }
      const double duration = event.time - state_[model_.time_slot];
      wait_until(event.time,
                 std::abs(duration) < resolution ? std::min(event.wait, 2 * resolution) : duration);
      end_wait(true);
      fire(event);
    }
    events_ += path.events.size();
    if (path.complete) {
      while (next_boundary_ < boundaries.size()) {
        pass_boundary();
      }
      end_wait(false);
      compare_outcomes();
    }
  } catch (const RunError& error) {
    contradict(error.message());
  }
}

Evidence PathCheck::evidence() const {
  Evidence evidence;
  for (std::size_t k = 0; k < counts_.size(); ++k) {
    if (counts_[k] != 0 || integrated_rates_[k] != 0) {
      evidence.add(count_p_value(counts_[k], integrated_rates_[k]),
                   fmt::format("the reaction {}, which fired {} times where its rate gives {:.1f}",
                               model_.reactions[k].label, counts_[k], integrated_rates_[k]));
    }
  }
  evidence.add(count_p_value(std::reduce(counts_.begin(), counts_.end()),
                             std::reduce(integrated_rates_.begin(), integrated_rates_.end())),
               "the number of events");
  // An exponential has a hazard of 1, so a bin's events must match the time that was spent in it.
  double least = 1;
  for (const WaitTable& table : waits_) {
    double longer = 0;
    for (int bin = wait_bins - 1; bin >= 0; --bin) {
      least = std::min(least, count_p_value(table.events[bin], table.partial[bin] + 0.5 * longer));
      longer += table.events[bin] + table.censored[bin];
    }
  }
  evidence.add(std::min(1.0, 2 * wait_bins * least), "the law of the waits between events");
  for (const DrawTable& table : draws_) {
    if (table.draws > 0) {
      const std::vector<double> even(uniform_bins, 1.0 / uniform_bins);
      const double mean =
          mean_p_value(table.sum / table.draws, table.draws, {0.5, 1.0 / 12, 0, 1, 1e-9});
      evidence.add(std::min(1.0, 2 * std::min(mean, law_p_value(table.counts, even, 1e-9))),
                   table.what);
    }
  }
  return evidence;
}

}  // namespace tallywalk
