// The laws of a network's quantities and outcomes, from its forward equation.
#include <algorithm>
#include <cmath>

#include "host/kinds/reactions/model/timeline.hpp"
#include "host/kinds/reactions/reference/exact.hpp"
#include "host/kinds/reactions/reference/projection.hpp"

namespace tallywalk {
namespace {

struct WeightedValue {
  double value;
  double p;
};

void set_whole_law(ExactQuantity& summary, const std::vector<WeightedValue>& values,
                   std::size_t most_bins) {
  const auto [least, most] = std::ranges::minmax(values, {}, &WeightedValue::value);
  const auto low = static_cast<std::int64_t>(least.value);
  const auto high = static_cast<std::int64_t>(most.value);
  Law& law = summary.distribution;
  law.width = law_width(low, high, most_bins);
  law.first = low / law.width * law.width;
  law.values.resize((high - law.first) / law.width + 1);
  for (const auto& [value, p] : values) {
    law.values[(static_cast<std::int64_t>(value) - law.first) / law.width] += p;
  }
  for (std::size_t k = 0; k < quantile_levels.size(); ++k) {
    summary.quantiles[k] = law.quantile(quantile_levels[k]);
  }
}

void set_sorted_quantiles(ExactQuantity& summary, std::vector<WeightedValue>& values) {
  std::ranges::sort(values, {}, &WeightedValue::value);
  double below = 0;
  std::size_t level = 0;
  for (const auto& [value, p] : values) {
    for (below += p; level < quantile_levels.size() && below >= quantile_levels[level]; ++level) {
      summary.quantiles[level] = value;
    }
  }
}

/// Follows the law of the state from one observation or jump to the next.
class ForwardSolver {
 public:
  ForwardSolver(const ReactionModel& model, std::vector<int> tracked, Budget& budget)
      : model_(model),
        dynamics_(model, std::move(tracked)),
        budget_(budget),
        law_(dynamics_, budget),
        time_(model.start) {
    NetworkState state = dynamics_.first_state({});
    dynamics_.settle(state);
    law_.add(state, 1);
  }

  void advance_to(double time) {
    const std::vector<double>& jumps = model_.jumps;
    for (; next_jump_ < jumps.size() && jumps[next_jump_] <= time; ++next_jump_) {
      drift_to(jumps[next_jump_]);
      cross_jump();
    }
    drift_to(time);
  }

  double error_bound() const {
    double total = 0;
    for (std::size_t k = 0; k < law_.size(); ++k) {
      total += law_.probability(k);
    }
    return std::abs(1 - total) + 1e-15 * (earlier_steps_ + law_.steps() + 10);
  }

  /// Summarises the finite values of `value_of(state)`, and returns their probability in `share`.
  template <class Function>
  ExactQuantity summary(Function value_of, std::size_t most_bins, double* share = nullptr) {
    budget_.spend(20.0 * static_cast<double>(law_.size()));
    std::vector<WeightedValue> values;
    double finite = 0;
    double other = 0;
    for (std::size_t k = 0; k < law_.size(); ++k) {
      if (const double p = law_.probability(k); p > 1e-20) {
        const double value = value_of(law_.state(k));
        (std::isfinite(value) ? finite : other) += p;
        if (std::isfinite(value)) {
          values.push_back({value, p});
        }
      }
    }
    if (share != nullptr) {
      *share = finite;
    }
    // The error of the law of a quantity that is often undefined would have another bound.
    return other > 1e-14 || values.empty() ? ExactQuantity() : summarise(values, finite, most_bins);
  }

  /// Summarises a formula at the present time.
  ExactQuantity summary_of(const Formula& formula, std::size_t most_bins) {
    const Formula now = formula.given(model_.time_slot, {&time_, 1});
    return summary([&](const NetworkState& state) { return now(state); }, most_bins);
  }

  int outcome_slot(int outcome) const { return dynamics_.outcome_slot(outcome); }

 private:
  static ExactQuantity summarise(std::vector<WeightedValue>& values, double total,
                                 std::size_t most_bins) {
    ExactQuantity summary = {{0, 0, 0}};
    const double origin = std::ranges::max(values, {}, &WeightedValue::p).value;
    bool is_whole = true;
    for (const auto& [value, p] : values) {
      summary.mean += (value - origin) * p / total;
      summary.extinct += value == 0 ? p / total : 0;
      is_whole &= value >= 0 && value < 0x1p53 && value == std::floor(value);
    }
    for (const auto& [value, p] : values) {
      summary.variance += std::pow(value - origin - summary.mean, 2) * p / total;
    }
    summary.mean += origin;
    summary.extinct = std::min(summary.extinct, 1.0);
    if (is_whole) {
      set_whole_law(summary, values, most_bins);
    } else {
      set_sorted_quantiles(summary, values);
    }
    return summary;
  }

  void drift_to(double time) {
    const double end =
        next_jump_ < model_.jumps.size() ? model_.jumps[next_jump_] : model_.times.back();
    if (time > time_) {
      law_.advance(time - time_, end - time_);
    }
    time_ = time;
  }

  /// The rates change, so the transitions are found anew.
  void cross_jump() {
    StateProjection after(dynamics_, budget_);
    for (std::size_t k = 0; k < law_.size(); ++k) {
      if (law_.probability(k) > 1e-22) {
        NetworkState state = law_.state(k);
        state[model_.time_slot] = time_;
        dynamics_.settle(state);
        after.add(state, law_.probability(k));
      }
    }
    earlier_steps_ += law_.steps();
    law_ = std::move(after);
  }

  const ReactionModel& model_;
  NetworkDynamics dynamics_;
  Budget& budget_;
  StateProjection law_;
  double time_;
  std::size_t next_jump_ = 0;
  double earlier_steps_ = 0;
};

/// Why the forward equation does not apply, or nothing if it does. A state holds only the time of
/// the last jump, so nothing that is evaluated at an event may read the time.
const char* forward_obstacle(const ReactionModel& model) {
  if (!model.uncertain.names.empty()) {
    return "its parameters are uncertain";
  }
  const auto reads_time = [&](const Formula& formula) {
    return formula.depends_on(model.time_slot);
  };
  for (const ModelReaction& reaction : model.reactions) {
    for (const VariableTerm& term : reaction.terms) {
      if (std::ranges::any_of(term.law.arguments, reads_time)) {
        return "a coefficient changes with time";
      }
    }
    if (reaction.varies_smoothly) {
      return "a rate changes smoothly with time";
    }
  }
  for (const ModelTrigger& trigger : model.triggers) {
    for (const auto& [slot, formula] : trigger.assignments) {
      if (reads_time(formula)) {
        return "a trigger's assignment reads the time";
      }
    }
  }
  return nullptr;
}

/// Solves the equation again, with the outcome so far as part of the state.
void add_path_outcome(const ReactionModel& model, int outcome, Budget& budget,
                      ReactionExact& exact) {
  ForwardSolver solver(model, {outcome}, budget);
  solver.advance_to(model.times.back());
  const int slot = solver.outcome_slot(outcome);
  double share = 0;
  const ExactQuantity summary = solver.summary(
      [&](const NetworkState& state) { return state[slot]; }, max_law_entries(1), &share);
  exact.error_bound = std::max(exact.error_bound, solver.error_bound());
  const std::string& name = model.outcomes[outcome].name;
  if (model.outcomes[outcome].kind == ModelOutcome::first) {
    exact.outcomes.emplace_back().name = name;
    exact.outcomes.back().share = std::min(share, 1.0);
  } else {
    exact.outcomes.push_back({summary, name});
  }
}

void add_exact_outcomes(const ReactionModel& model, ForwardSolver& solver, Budget& budget,
                        ReactionExact& exact) {
  for (int k = 0; k < std::ssize(model.outcomes) && !model.given; ++k) {
    const ModelOutcome& outcome = model.outcomes[k];
    try {
      if (outcome.kind == ModelOutcome::last) {
        exact.outcomes.push_back(
            {solver.summary_of(outcome.formula, max_law_entries(1)), outcome.name});
      } else if (outcome.kind != ModelOutcome::integral) {
        add_path_outcome(model, k, budget, exact);
      }
    } catch (const RunError&) {  // NOLINT(bugprone-empty-catch): a costly outcome is left out.
    }
  }
}

}  // namespace

ReactionExact solve_forward_equation(const ReactionModel& model, double operations) {
  constexpr const char* hint = "`tallywalk run` checks its own paths instead";
  if (const char* obstacle = forward_obstacle(model)) {
    throw RunError(std::string("the network has no exact reference, since ") + obstacle, "", hint);
  }
  Budget budget(operations,
                RunError("the network's forward equation has too many states or steps", "", hint));
  ReactionExact exact = {{model.reported, model.times}, "forward-equation"};
  exact.quantities.resize(model.reported.size());
  const std::size_t bins = max_law_entries(model.times.size() * model.reported.size());
  ForwardSolver solver(model, {}, budget);
  for (const double time : model.times) {
    solver.advance_to(time);
    for (int k = 0; k < std::ssize(model.reported); ++k) {
      exact.quantities[k].push_back(
          k < model.species
              ? solver.summary([k](const NetworkState& state) { return state[k]; }, bins)
              : solver.summary_of(model.defined[k - model.species], bins));
    }
  }
  exact.error_bound = solver.error_bound();
  add_exact_outcomes(model, solver, budget, exact);
  return exact;
}

ReactionExact solve_network(const ReactionModel& model, double operations) {
  try {
    return solve_forward_equation(model, operations);
  } catch (const RunError&) {
    // The moments' operations are vectorised, and they need no search that might fail.
    if (std::optional<ReactionExact> moments = solve_moments(model, 16 * operations)) {
      return std::move(*moments);
    }
    throw;
  }
}

}  // namespace tallywalk
