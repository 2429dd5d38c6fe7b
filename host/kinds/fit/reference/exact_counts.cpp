#include "host/kinds/fit/reference/exact_counts.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "host/kinds/birth_death/reference/linear_law.hpp"
#include "host/kinds/birth_death/reference/transitions.hpp"
#include "host/kinds/fit/reference/filter.hpp"
#include "host/kinds/fit/reference/laplace_inversion.hpp"
#include "host/kinds/fit/reference/large_deviation.hpp"
#include "host/kinds/fit/reference/linear_noise.hpp"
#include "host/kinds/fit/reference/partial_budget.hpp"
#include "host/kinds/fit/reference/varying_rates.hpp"

namespace tallywalk {
namespace {

/// These bound the relative error of each probability. The errors are far under their bounds.
constexpr double exact_tolerance = 1e-6;
constexpr double estimate_tolerance = 0.1;
/// An estimate does not spend more than this on one change.
constexpr double estimate_operations = 3e6;
/// From this count on, an estimate takes a change to be normal.
constexpr std::int64_t least_normal_count = 400;
/// If the changes have less than this log probability on average, an estimate is good enough.
constexpr double hopeless_log = -15;

void point_at(const Change& change, Likelihood& found) {
  found.series = change.series;
  found.index = change.index;
}

/// Adds the changes one by one. `log_p` also gets the floor for its own result.
template <class LogProbability>
void add_each(const std::vector<Change>& changes, double floor, Likelihood& found,
              LogProbability log_p) {
  for (const Change& change : changes) {
    point_at(change, found);
    found.log += change.repeats * log_p(change, (floor - found.log) / change.repeats);
    if (!(found.log > floor)) {
      return;
    }
    ++found.explained;
  }
}

double linear_log_p(const LinearRates& rates, const Transition& transition, Budget& budget) {
  const auto smaller = static_cast<double>(std::min(transition.from, transition.to));
  budget.spend(3000 + 100 * std::sqrt(std::min(smaller, 2e5)));
  return LinearLaw(rates, transition.time).log_transition(transition.from, transition.to);
}

void add_varying_changes(const Process& process, const std::vector<Change>& changes,
                         const Effort& effort, Budget& budget, Likelihood& found) {
  const FixedModel fixed{process, std::nullopt, std::nullopt};
  std::map<std::pair<double, double>, std::optional<LinearRates>> known;
  add_each(changes, effort.floor, found, [&](const Change& change, double floor) {
    const auto [entry, is_new] = known.try_emplace({change.start, change.time});
    if (is_new) {
      entry->second = equivalent_linear_rates(process, change.start, change.time, budget);
    }
    if (entry->second) {
      return linear_log_p(*entry->second, change, budget);
    }
    const CountSeries pair{{},
                           {change.start, change.start + change.time},
                           {static_cast<double>(change.from), static_cast<double>(change.to)}};
    std::size_t index = 0;
    Filter filter(fixed, pair, budget, index);
    return effort.may_estimate ? filter.estimate(floor) : filter.log_likelihood(floor);
  });
}

/// Sums the changes under constant rates that have no closed form. The Laplace inversion settles
/// most of them and bounds the others, and uniformisation takes those one by one while the sum of
/// the bounds is above the floor.
class ConstantRates {
 public:
  ConstantRates(const Process& process, const std::vector<Change>& changes, const Effort& effort,
                Budget& budget)
      : process_(process),
        changes_(changes),
        effort_(effort),
        budget_(budget),
        cache_(process),
        terms_(changes.size()) {}

  void estimate_large_changes() {
    for (std::size_t k = 0; k < changes_.size(); ++k) {
      const Change& change = changes_[k];
      if (std::min(change.from, change.to) < least_normal_count) {
        continue;
      }
      budget_.spend(3e4);
      const auto next = diffuse(process_, {static_cast<double>(change.from), 0}, 0, change.time);
      if (next && large_deviation_estimate(process_, change, 0) > Likelihood::impossible) {
        const double log_p = next->law.log_p(change.to);
        terms_[k] = {log_p, log_p, true};
      }
    }
  }

  /// Evaluates the rates for all the changes at once, where their windows overlap.
  void tabulate_once() {
    double low = max_population;
    double high = 0;
    double apart = 0;
    for (const Change& change : changes_) {
      const auto [lower, upper] = std::minmax(change.from, change.to);
      low = std::min(low, static_cast<double>(lower));
      high = std::max(high, static_cast<double>(upper));
      apart += inversion_cost(lower, upper);
    }
    const double margin = 32 + 16 * std::sqrt(high);
    if (inversion_cost_per_state * (high - low + margin) < std::min(apart, budget_.left() / 4)) {
      cache_.slice(static_cast<std::int64_t>(std::max(0.0, low - margin / 2)),
                   static_cast<std::int64_t>(high + margin / 2));
    }
  }

  void invert(std::vector<std::size_t> group) {
    std::erase_if(group,
                  [&](std::size_t k) { return terms_[k].is_settled || is_one_way(changes_[k]); });
    std::vector<Transition> transitions;
    std::int64_t low = max_population;
    std::int64_t high = 0;
    for (const std::size_t k : group) {
      const Transition& transition = transitions.emplace_back(changes_[k]);
      low = std::min({low, transition.from, transition.to});
      high = std::max({high, transition.from, transition.to});
    }
    if (group.empty()) {
      return;
    }
    const auto count = static_cast<double>(group.size());
    const double cost = inversion_cost(low, high);
    const double allowed =
        std::min({budget_.left() / 2, count * one_by_one_cost(transitions[0], process_.rates(high)),
                  effort_.may_estimate ? 10 * count * estimate_operations : budget_.left()});
    if (cost < allowed) {
      try_within(
          budget_, std::min(budget_.left() / 2, std::max(4 * cost, allowed)), [&](Budget& part) {
            const std::vector<BoundedProbability> found = invert_laplace(cache_, transitions, part);
            for (std::size_t k = 0; k < group.size(); ++k) {
              keep(group[k], found[k]);
            }
          });
    }
  }

  void add_to(Likelihood& found) {
    const double earlier = found.log;
    if (effort_.may_estimate && estimate_unsettled()) {
      found.log = earlier + sum(&Term::estimate);
      return;
    }
    found.log = earlier + sum(&Term::bound);
    for (std::size_t k = 0; k < changes_.size() && found.log > effort_.floor; ++k) {
      const Change& change = changes_[k];
      point_at(change, found);
      if (Term& term = terms_[k]; !term.is_settled) {
        found.log -= change.repeats * term.bound;
        term.bound = settle(k, (effort_.floor - found.log) / change.repeats);
        found.log += change.repeats * term.bound;
      }
      found.explained += found.log > effort_.floor ? 1 : 0;
    }
  }

 private:
  struct Term {
    /// An upper bound on the log probability, which is the value itself once it is settled.
    double bound = 0;
    double estimate = 0;
    bool is_settled = false;
  };

  /// Returns about how many operations uniformisation spends where the rates are as given.
  static double one_by_one_cost(const Transition& transition, const Rates& rates) {
    const double jumps = (rates.birth + rates.death) * transition.time;
    const auto larger = static_cast<double>(std::max(transition.from, transition.to));
    const double states = static_cast<double>(std::abs(transition.to - transition.from)) + 60 +
                          12 * std::sqrt(std::min(jumps, 8 * (larger + 16)));
    return 3e4 + 1.5 * (jumps + 20) * states;
  }

  static double inversion_cost(std::int64_t low, std::int64_t high) {
    return inversion_cost_per_state * (static_cast<double>(high - low) + 32 + 16 * std::sqrt(high));
  }

  /// Returns whether the drift is so strong that `invert_laplace` could tell nothing.
  bool is_one_way(const Transition& transition) const {
    const auto distance = static_cast<double>(transition.to - transition.from);
    if (std::abs(distance) < 30) {
      return false;
    }
    const auto log_ratio = [&](std::int64_t n) {
      const Rates rates = process_.rates(n);
      return distance * std::log(rates.birth / rates.death);
    };
    return std::min(log_ratio(transition.from), log_ratio(transition.to)) > 45;
  }

  void keep(std::size_t k, const BoundedProbability& found) {
    const double tolerance = effort_.may_estimate ? estimate_tolerance : exact_tolerance;
    const bool is_settled = found.error < tolerance * found.p;
    const double bound =
        is_settled ? std::log(found.p) : std::min(terms_[k].bound, std::log(found.p + found.error));
    terms_[k] = {bound, bound, is_settled};
  }

  /// Tries the Bromwich integral where uniformisation would cost more.
  void invert_alone(std::size_t k) {
    const Change& change = changes_[k];
    const auto [low, high] = std::minmax(change.from, change.to);
    if (high - low < 30) {
      return;
    }
    const double alternative = one_by_one_cost(change, process_.rates(high));
    if (2 * inversion_cost(low, high) < alternative) {
      try_within(budget_, std::min(budget_.left() / 2, 2 * alternative),
                 [&](Budget& part) { keep(k, invert_on_line(cache_, change, part)); });
    }
  }

  double sum(double Term::* part) const {
    double total = 0;
    for (std::size_t k = 0; k < changes_.size(); ++k) {
      total += changes_[k].repeats * terms_[k].*part;
    }
    return total;
  }

  /// Returns whether the estimates are so low that more work would not help a search.
  bool estimate_unsettled() {
    double count = 0;
    for (std::size_t k = 0; k < changes_.size(); ++k) {
      count += changes_[k].repeats;
      if (Term& term = terms_[k]; !term.is_settled) {
        term.estimate = std::min(term.bound, large_deviation_estimate(process_, changes_[k], 0));
      }
    }
    const double total = sum(&Term::estimate);
    return total > Likelihood::impossible && total < hopeless_log * (count + 10);
  }

  double settle(std::size_t k, double floor) {
    const Change& change = changes_[k];
    if (!effort_.may_estimate || terms_[k].estimate == Likelihood::impossible) {
      invert_alone(k);
      return terms_[k].is_settled || terms_[k].bound <= floor ? terms_[k].bound
                                                              : solve(change, floor, budget_);
    }
    const Rates rates = process_.rates(std::max(change.from, change.to));
    if (terms_[k].estimate > -300 && one_by_one_cost(change, rates) < estimate_operations) {
      try_within(budget_, 10 * estimate_operations,
                 [&](Budget& part) { terms_[k].estimate = solve(change, floor, part); });
    }
    return terms_[k].estimate;
  }

  double solve(const Change& change, double floor, Budget& budget) {
    if (!solver_) {
      solver_.emplace(process_, effort_.may_estimate ? 1e-3 : exact_tolerance);
    }
    budget.spend(3e4);
    return solver_->log_p(change, floor, budget);
  }

  const Process& process_;
  const std::vector<Change>& changes_;
  const Effort& effort_;
  Budget& budget_;
  RateCache cache_;
  std::vector<Term> terms_;
  std::optional<TransitionSolver> solver_;
};

}  // namespace

ChangeGroups groups_with_equal_gaps(const std::vector<Change>& changes) {
  std::vector<std::size_t> order(changes.size());
  std::iota(order.begin(), order.end(), 0);
  const auto gap = [&](std::size_t k) { return changes[k].time; };
  const auto smaller = [&](std::size_t k) { return std::min(changes[k].from, changes[k].to); };
  std::ranges::stable_sort(order, {}, gap);
  ChangeGroups groups;
  for (auto begin = order.begin(); begin != order.end();) {
    // Differences of times such as 0.1, 0.2 and 0.3 are equal only up to rounding.
    const auto end =
        std::ranges::upper_bound(begin, order.end(), gap(*begin) * (1 + 1e-11), {}, gap);
    std::ranges::stable_sort(begin, end, {}, smaller);
    for (double reach = -1; begin != end; ++begin) {
      if (static_cast<double>(smaller(*begin)) > reach) {
        groups.emplace_back();
      }
      groups.back().push_back(*begin);
      const auto larger = static_cast<double>(std::max(changes[*begin].from, changes[*begin].to));
      reach = std::max(reach, larger + 32 + 16 * std::sqrt(larger));
    }
  }
  return groups;
}

void add_changes(const Process& process, const std::vector<Change>& changes,
                 const ChangeGroups& groups, const Effort& effort, Budget& budget,
                 Likelihood& found) {
  if (process.depends_on_time()) {
    add_varying_changes(process, changes, effort, budget, found);
  } else if (const auto rates = process.linear()) {
    add_each(changes, effort.floor, found,
             [&](const Change& change, double) { return linear_log_p(*rates, change, budget); });
  } else {
    ConstantRates sum(process, changes, effort, budget);
    effort.may_estimate ? sum.estimate_large_changes() : sum.tabulate_once();
    for (const std::vector<std::size_t>& group : groups) {
      sum.invert(group);
    }
    sum.add_to(found);
  }
}

}  // namespace tallywalk
