#include "host/kinds/fit/reference/likelihood.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <tuple>

#include "host/base/cancellation.hpp"
#include "host/kinds/fit/reference/exact_counts.hpp"
#include "host/kinds/fit/reference/filter.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

std::vector<Change> distinct_changes(const FitModel& model) {
  std::vector<Change> changes;
  std::map<std::tuple<std::int64_t, std::int64_t, double, double>, std::size_t> indices;
  for (std::size_t s = 0; s < model.counts.series.size(); ++s) {
    const TableSeries& series = model.counts.series[s];
    for (std::size_t k = 1; k < series.times.size(); ++k) {
      const Transition transition{static_cast<std::int64_t>(series.counts[k - 1]),
                                  static_cast<std::int64_t>(series.counts[k]),
                                  series.times[k] - series.times[k - 1]};
      const double start = model.process.depends_on_time() ? series.times[k - 1] : 0;
      const auto [entry, is_new] = indices.try_emplace(
          {transition.from, transition.to, transition.time, start}, changes.size());
      if (is_new) {
        changes.push_back({transition, start, s, k});
      } else {
        ++changes[entry->second].repeats;
      }
    }
  }
  return changes;
}

void add_first_counts(const FitModel& model, const CountLaw& first, Likelihood& found) {
  for (; found.series < model.counts.series.size(); ++found.series, ++found.explained) {
    const TableSeries& series = model.counts.series[found.series];
    found.log += first.log_density(series.counts[0], 0, series.times[0]);
    if (found.log == Likelihood::impossible) {
      return;
    }
  }
}

void add_hidden_series(const FitModel& model, const FixedModel& fixed, const Effort& effort,
                       Budget& budget, Likelihood& found) {
  // A density can be over 1, so later counts could lift a sum that has passed the floor.
  const bool only_falls = fixed.observe->is_discrete();
  for (; found.series < model.counts.series.size(); ++found.series) {
    Filter filter(fixed, model.counts.series[found.series], budget, found.index);
    const double floor = only_falls ? effort.floor - found.log : Likelihood::impossible;
    found.log += effort.may_estimate ? filter.estimate(floor) : filter.log_likelihood(floor);
    if (found.log == Likelihood::impossible) {
      return;
    }
    found.explained += std::exchange(found.index, 0);
  }
}

}  // namespace

LikelihoodFunction::LikelihoodFunction(const FitModel& model) : model_(model) {
  if (!model.observe) {
    changes_ = distinct_changes(model);
    groups_ = groups_with_equal_gaps(changes_);
  }
}

Likelihood LikelihoodFunction::operator()(std::span<const double> values,
                                          const Effort& effort) const {
  check_cancellation();
  const FixedModel fixed = model_.given(values);
  Budget budget(effort.operations, RunError(""));
  Likelihood found;
  try {
    if (fixed.observe) {
      add_hidden_series(model_, fixed, effort, budget, found);
    } else {
      if (fixed.first) {
        add_first_counts(model_, *fixed.first, found);
      }
      if (found.log > Likelihood::impossible) {
        add_changes(fixed.process, changes_, groups_, effort, budget, found);
      }
    }
  } catch (const InputError& error) {
    found.fault = error.message();
  } catch (const RunError&) {
    found.too_costly = true;
  }
  if (found.too_costly || !found.fault.empty() || !(found.log > effort.floor)) {
    found.log = Likelihood::impossible;
    found.explained += fixed.observe ? found.index : 0;
  }
  found.cost = effort.operations - budget.left();
  return found;
}

double log_likelihood(const Fit& fit, const std::vector<double>& values) {
  const FloatingPointScope scope;
  const FitModel model(fit);
  if (values.size() != model.variables.size()) {
    throw InputError(fmt::format("there are {} values for the variables {}", values.size(),
                                 fmt::join(model.variables, ", ")));
  }
  constexpr double operations = 3 * Effort::max_operations;
  const Likelihood found = LikelihoodFunction(model)(values, {.operations = operations});
  if (found.too_costly) {
    throw RunError(fmt::format("the likelihood would cost more than {:g} operations", operations));
  }
  return found.log;
}

}  // namespace tallywalk
