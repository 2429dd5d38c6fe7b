// Each gap has a window of states around the filtered law and the next count. The law is carried
// twice, with reflecting and with killing ends, and a pass stands if the two likelihoods agree.
// Otherwise the next pass has wider windows and looks deeper into the tails.
#include "host/kinds/fit/reference/filter.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "host/kinds/fit/reference/large_deviation.hpp"
#include "host/kinds/fit/reference/partial_budget.hpp"
#include "host/kinds/fit/reference/unimodal.hpp"

namespace tallywalk {
namespace {

constexpr double no_chance = -std::numeric_limits<double>::infinity();
/// The cost of the density of one count for one state.
constexpr double emission_cost = 200;
constexpr std::int64_t max_window = std::int64_t{1} << 22;
/// A double holds the terms of uniformisation down to e^-max_depth.
constexpr double max_depth = 620;
/// An estimate does not spend more than this on one count.
constexpr double operations_a_count = 2e7;
/// Past this cost of one count, an estimate takes a large population's law to be normal.
constexpr double normal_operations = 1e5;

void pay_for_window(std::int64_t low, std::int64_t high, Budget& budget) {
  budget.spend(high - low < max_window ? emission_cost * static_cast<double>(high - low + 200)
                                       : std::numeric_limits<double>::infinity());
}

/// Replaces logs by their exponentials, scaled to a largest of 1, and returns the log of the scale.
double exponentiate(std::vector<double>& logs) {
  const double largest = std::ranges::max(logs);
  for (double& value : logs) {
    value = value - largest > -max_depth ? std::exp(value - largest) : 0;
  }
  return largest;
}

double sum_of(const std::vector<double>& p) {
  return std::reduce(p.begin(), p.end());
}

}  // namespace

struct Filter::Settings {
  /// States whose filtered probability is e^-trim of the largest need not be in the next window.
  double trim;
  /// The window's margins, in standard deviations of the population's change.
  double margin;
  double depth;
  bool may_use_series;
  bool is_exact;
};

struct Filter::Window {
  std::int64_t low;
  std::int64_t high;
  /// The likeliest population now, and the one under which the next count is likeliest.
  std::int64_t from;
  std::int64_t to;
};

double Filter::log_emission(std::int64_t n) const {
  return model_.observe->log_density(series_.counts[index_], n, series_.times[index_]);
}

/// Sets the emission of the current count with a largest value of 1, and returns the log factor.
double Filter::set_emission(std::int64_t low, std::int64_t high, Budget& budget) {
  const auto size = static_cast<std::size_t>(high - low + 1);
  pay_for_window(low, high, budget);
  const double count = series_.counts[index_];
  if (!model_.observe) {
    emission_.assign(size, 0);
    emission_[static_cast<std::int64_t>(count) - low] = 1;
    return 0;
  }
  emission_ = model_.observe->log_densities(count, low, size, series_.times[index_]);
  return exponentiate(emission_);
}

/// Conditions the law on the current count, and returns the log of its weighted sum.
double Filter::condition() {
  for (std::vector<double>* p : {&law_.reflected, &law_.killed}) {
    std::transform(p->begin(), p->end(), emission_.begin(), p->begin(), std::multiplies());
  }
  const double sum = sum_of(law_.reflected);
  if (!(sum > 1e-290)) {
    return no_chance;
  }
  for (std::vector<double>* p : {&law_.reflected, &law_.killed}) {
    for (double& value : *p) {
      value *= 1 / sum;
    }
  }
  return std::log(sum);
}

/// Returns the log weight of a first population where the study gives no `first`. It is 0 up to
/// where the expected count is ten times the one seen, and then falls smoothly, which ends the
/// heavy tail that a law such as the negative binomial would leave.
double Filter::log_flat_weight(std::int64_t n) const {
  const CountLaw& observe = *model_.observe;
  const auto [centre, scale] =
      info(observe.distribution()).location(observe.parameters(n, series_.times[index_]));
  const double excess = centre / (10 * (std::abs(series_.counts[index_]) + scale + 4)) - 1;
  return excess > 0 ? -16 * excess * excess : 0;
}

/// Returns the log weights of the first populations from `low` to `high`.
std::vector<double> Filter::log_first_weights(const CountLaw* first, std::int64_t low,
                                              std::int64_t high) const {
  const double time = series_.times[index_];
  if (first != nullptr) {
    return first->log_densities(std::nullopt, low, high - low + 1, time);
  }
  std::vector<double> logs(high - low + 1);
  for (std::int64_t n = high; n >= low; --n) {
    logs[n - low] = log_flat_weight(n);
    if (logs[n - low] == 0) {
      break;
    }
  }
  for (const std::int64_t n : tabulate(model_.process, low, high, time).invalid) {
    logs[n - low] = no_chance;
  }
  return logs;
}

/// Sets the law after the current count as if it were the first, and returns its log probability.
double Filter::start(const Settings& settings) {
  const double time = series_.times[index_];
  const auto count = static_cast<std::int64_t>(std::max(series_.counts[index_], 0.0));
  if (!model_.observe) {
    law_ = {count, {1}, std::vector<double>(settings.is_exact ? 1 : 0, 1)};
    return 0;
  }
  const CountLaw* first = index_ == 0 && model_.first ? &*model_.first : nullptr;
  const LogDensity joint = [&](std::int64_t n) {
    return log_emission(n) + (first != nullptr ? first->log_density(static_cast<double>(n), 0, time)
                                               : log_flat_weight(n));
  };
  const std::int64_t mode = find_mode(joint, count);
  if (mode < 0) {
    return no_chance;
  }
  const std::int64_t low = find_tail(joint, mode, -1, 1.5 * settings.trim);
  const std::int64_t high = find_tail(joint, mode, 1, 1.5 * settings.trim);
  if (!settings.is_exact &&
      emission_cost * static_cast<double>(high - low) > 4 * normal_operations) {
    const auto [law, log_weight] = summarise(joint, low, high);
    normal_ = law;
    return first != nullptr ? log_weight : 0;
  }
  pay_for_window(low, high, budget_);
  std::vector<double> logs =
      model_.observe->log_densities(series_.counts[index_], low, high - low + 1, time);
  std::ranges::transform(logs, log_first_weights(first, low, high), logs.begin(), std::plus());
  const double log_scale = exponentiate(logs);
  law_ = {low, logs, settings.is_exact ? logs : std::vector<double>()};
  emission_.assign(logs.size(), 1);
  const double log_sum = condition();
  return first != nullptr || log_sum == no_chance ? log_scale + log_sum : 0;
}

Filter::Window Filter::next_window(const Settings& settings) {
  const std::vector<double>& p = law_.reflected;
  const auto mode = std::ranges::max_element(p);
  const auto matters = [least = *mode * std::exp(-settings.trim)](double x) { return x > least; };
  Window window{law_.first + (std::ranges::find_if(p, matters) - p.begin()),
                law_.last() - (std::find_if(p.rbegin(), p.rend(), matters) - p.rbegin()),
                law_.first + (mode - p.begin()), static_cast<std::int64_t>(series_.counts[index_])};
  if (model_.observe) {
    const bool is_possible = log_emission(window.from) > no_chance;
    window.to = find_mode([this](std::int64_t n) { return log_emission(n); },
                          is_possible ? window.from : std::max<std::int64_t>(window.to, 0));
  }
  if (window.to < 0) {
    return window;
  }
  const double duration = series_.times[index_] - series_.times[index_ - 1];
  const auto margin = [&](std::int64_t state) {
    const Rates rates = model_.process.rates(state, series_.times[index_] - duration / 2);
    const double variance = std::fmin(std::abs((rates.birth + rates.death) * duration),
                                      8 * static_cast<double>(state + 16));
    return static_cast<std::int64_t>(settings.margin * (2 + std::sqrt(variance)));
  };
  window.low = std::min(window.low, window.to);
  window.high = std::max(window.high, window.to);
  window.low = std::max<std::int64_t>(window.low - margin(window.low), 0);
  window.high += margin(window.high);
  return window;
}

/// Returns the log probability of the current count, or an upper bound if that is not resolved.
double Filter::advance(const Settings& settings, const Window& window, Budget& budget,
                       bool& is_resolved) {
  const double emission_scale = set_emission(window.low, window.high, budget);
  law_ = law_.on_window(window.low, window.high);
  const Propagation how{.start = series_.times[index_ - 1],
                        .duration = series_.times[index_] - series_.times[index_ - 1],
                        .depth = settings.depth,
                        .may_use_series = settings.may_use_series,
                        .tolerance = settings.is_exact ? 1e-7 : 1e-2};
  const double least = propagate(model_.process, cache_, how, emission_, law_, budget) +
                       (settings.is_exact ? 18 : 4);
  const double log_sum = condition();
  is_resolved = log_sum > least;
  return emission_scale + std::max(log_sum, least);
}

std::optional<double> Filter::pass(const Settings& settings, double floor) {
  double total = 0;
  for (index_ = 0; index_ < series_.times.size(); ++index_) {
    bool is_resolved = true;
    double log_p = no_chance;
    if (index_ == 0) {
      log_p = start(settings);
    } else if (const Window window = next_window(settings); window.to >= 0) {
      log_p = advance(settings, window, budget_, is_resolved);
    }
    total += log_p;
    const double disagreement = std::abs(1 - sum_of(law_.killed));
    // The windows may be at fault for a low total, but not for one far below the floor.
    if (total <= floor - (is_resolved && disagreement < 1e-3 ? 0 : 30) ||
        (!is_resolved && settings.depth >= max_depth)) {
      return no_chance;
    }
    if (!is_resolved || disagreement > 1e-8) {
      return std::nullopt;
    }
    if (record_ != nullptr) {
      record_->resize(index_);
      record_->push_back({{law_.first, law_.reflected}, emission_, log_p});
    }
  }
  return total;
}

double Filter::log_likelihood(double floor) {
  for (double scale = 1;; scale *= 1.6) {
    depth_ = std::min(36 * scale * scale, max_depth);
    const Settings settings{std::min(22 * scale, max_depth), 3.5 * scale, depth_, scale < 2, true};
    if (const auto total = pass(settings, floor)) {
      return *total;
    }
  }
}

/// Returns nothing where the law itself is cheap to carry, or is far from normal.
std::optional<double> Filter::advance_as_normal(const Settings& settings) {
  const auto log_p = [&](std::int64_t n) { return std::log(law_.reflected[n - law_.first]); };
  const NormalLaw now = normal_ ? *normal_ : summarise(log_p, law_.first, law_.last()).law;
  const double start = series_.times[index_ - 1];
  const auto next = diffuse(model_.process, now, start, series_.times[index_] - start);
  if (!next) {
    return std::nullopt;
  }
  const NormalLaw& law = next->law;
  const double states = std::abs(law.mean - now.mean) + 12 * std::sqrt(law.variance) + 30;
  const double passes = model_.process.depends_on_time() ? 6 : 1;
  if (passes * states * next->events < normal_operations) {
    return std::nullopt;
  }
  budget_.spend(normal_operations);
  if (!model_.observe) {
    normal_ = {series_.counts[index_], 0};
    return law.log_p(static_cast<std::int64_t>(series_.counts[index_]));
  }
  const LogDensity joint = [&](std::int64_t n) { return law.log_p(n) + log_emission(n); };
  const std::int64_t mode = find_mode(joint, static_cast<std::int64_t>(law.mean));
  if (mode < 0) {
    return no_chance;
  }
  const WeightedLaw after = summarise(joint, find_tail(joint, mode, -1, settings.trim),
                                      find_tail(joint, mode, 1, settings.trim));
  normal_ = after.law;
  return after.log_weight;
}

/// Turns the normal law into one on states, or into its mode if it is too wide.
void Filter::leave_normal() {
  const NormalLaw law = *std::exchange(normal_, std::nullopt);
  const double reach = law.variance < 1e6 ? 5 * std::sqrt(law.variance) : 0;
  law_ = {std::max<std::int64_t>(std::llround(law.mean - reach), 0)};
  while (law_.last() < std::llround(law.mean + reach)) {
    law_.reflected.push_back(std::exp(law.log_p(law_.last() + 1)));
  }
  emission_.assign(law_.reflected.size(), 1);
  condition();
}

double Filter::advance_or_estimate(const Settings& settings) {
  if (const auto log_p = advance_as_normal(settings)) {
    return *log_p;
  }
  if (normal_) {
    leave_normal();
  }
  const Window window = next_window(settings);
  if (window.to < 0) {
    return no_chance;
  }
  const double duration = series_.times[index_] - series_.times[index_ - 1];
  const double middle = series_.times[index_] - duration / 2;
  double bound = 0;
  bool is_resolved = false;
  if (20 * emission_cost * static_cast<double>(window.high - window.low) < operations_a_count) {
    try_within(budget_, operations_a_count,
               [&](Budget& part) { bound = advance(settings, window, part, is_resolved); });
  }
  if (is_resolved) {
    return bound;
  }
  // A likeliest path may be blocked where a less likely one is not.
  const double estimate =
      large_deviation_estimate(model_.process, {window.from, window.to, duration}, middle);
  const double distance = std::abs(static_cast<double>(window.to - window.from));
  const double blocked = bound - 100 - distance;
  const Settings narrow{3, 0, 0, false, false};
  return start(narrow) + std::min(bound, estimate > no_chance ? estimate : blocked);
}

double Filter::estimate(double floor) {
  const Settings settings{12, 2.5, 50, true, false};
  index_ = 0;
  double total = start(settings);
  while (total > floor && ++index_ < series_.times.size()) {
    total += advance_or_estimate(settings);
  }
  return total > floor ? total : no_chance;
}

std::vector<FilteredCount> Filter::filtered() {
  std::vector<FilteredCount> record;
  record_ = &record;
  const double total = log_likelihood(no_chance);
  record_ = nullptr;
  if (total == no_chance) {
    throw RunError("the model cannot produce the counts");
  }
  return record;
}

// The smoothed law is the filtered law times the likelihood of the later counts, which goes
// backward through the same windows.
std::vector<Piece> Filter::smoothed(const std::vector<FilteredCount>& filtered) {
  std::vector<Piece> laws(filtered.size());
  std::vector<double> later(filtered.back().emission.size(), 1);
  for (std::size_t k = filtered.size(); k-- > 0;) {
    laws[k] = filtered[k].law;
    std::ranges::transform(laws[k].p, later, laws[k].p.begin(), std::multiplies());
    laws[k].scale(1 / laws[k].mass());
    if (k == 0) {
      break;
    }
    WindowedLaw carried{laws[k].first, later};
    std::ranges::transform(later, filtered[k].emission, carried.reflected.begin(),
                           std::multiplies());
    const Piece& before = filtered[k - 1].law;
    const WindowedLaw weights =
        WindowedLaw{before.first, before.p}.on_window(carried.first, carried.last());
    const Propagation how{.start = series_.times[k - 1],
                          .duration = series_.times[k] - series_.times[k - 1],
                          .direction = Direction::backward,
                          .depth = std::min(depth_ + 20, max_depth)};
    propagate(model_.process, cache_, how, weights.reflected, carried, budget_);
    const double largest = std::ranges::max(carried.reflected);
    later.assign(before.p.size(), 0);
    for (std::int64_t n = std::max(before.first, carried.first);
         n <= std::min(before.last(), carried.last()); ++n) {
      later[n - before.first] = carried.reflected[n - carried.first] / largest;
    }
  }
  return laws;
}

}  // namespace tallywalk
