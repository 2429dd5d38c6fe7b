#include "host/kinds/reactions/sampling/stages.hpp"

#include <algorithm>
#include <cmath>

#include "host/base/cancellation.hpp"
#include "host/formula/interval.hpp"
#include "host/formula/lowering.hpp"
#include "host/kinds/reactions/model/timeline.hpp"
#include "host/kinds/reactions/sampling/products.hpp"
#include "host/kinds/reactions/sampling/rate_bounds.hpp"

namespace tallywalk {
namespace {

using kernels::CompiledNetwork;
using kernels::Stage;

/// Gives out the variables after the model's own, and writes the stages' programs.
class StageWriter {
 public:
  StageWriter(const ReactionModel& model, CompiledNetwork& network)
      : model_(model), network_(network), shape_(network.shape) {
    network.variables = model.time_slot + kernels::piece_columns;
  }

  void write() {
    add_time_columns();
    shape_.fired_slot = state_variable(number(-1))->slot;
    shape_.due_slot = state_variable(number(0))->slot;
    shape_.stopped_slot = state_variable(number(0))->slot;
    shape_.row_slot = network_.variables++;
    add_rates();
    add_draws();
    add_conditions();
    add_outcomes();
    for (int slot = 0; slot < model_.time_slot; ++slot) {
      if (slot >= model_.species || !model_.initial[slot].constant()) {
        set(Stage::start, slot, graph_.add(model_.initial[slot]));
      }
    }
    for (const Formula& formula : model_.defined) {
      results(Stage::report).push_back(graph_.add(formula));
    }
    shape_.tracks_time = shape_.thinned > 0 || !network_.watch_targets.empty();
    if (!network_.watch_targets.empty()) {
      set(Stage::watch, shape_.fired_slot, number(-1));
    }
    for (int stage = 0; stage < kernels::stage_count; ++stage) {
      network_.programs[stage] = lower(graph_, {results_[stage], {}}, {});
    }
    tabulate_rates(results(Stage::rates), network_);
  }

 private:
  Expression number(double value) { return graph_.constant(value); }
  Expression variable(int slot) { return graph_.variable(slot); }
  std::vector<Expression>& results(Stage stage) { return results_[static_cast<int>(stage)]; }

  void set(Stage stage, int slot, Expression value) {
    results(stage).push_back(value);
    (stage == Stage::start   ? network_.start_targets
     : stage == Stage::watch ? network_.watch_targets
                             : network_.assign_targets)
        .push_back(slot);
  }

  Expression state_variable(Expression first_value) {
    set(Stage::start, network_.variables, first_value);
    return variable(network_.variables++);
  }

  /// Each function of the time alone gets a variable that holds its value in the current piece, or
  /// if it is smooth two that hold its bounds there.
  void add_time_columns() {
    std::vector<Expression> roots;
    for (const Formula* formula : model_.path_formulas()) {
      roots.push_back(graph_.add(*formula));
    }
    const TimeAnalysis analysis(graph_, roots, model_.time_slot);
    std::vector<std::pair<Formula, bool>> columns;
    for (const Expression factor : analysis.factors()) {
      const bool smooth = analysis.of(factor).smooth;
      columns.emplace_back(analysis.in_time(factor), smooth);
      time_ranges_[factor] = {variable(network_.variables),
                              variable(network_.variables + (smooth ? 1 : 0))};
      network_.variables += smooth ? 2 : 1;
    }
    shape_.boundary_width = network_.variables - model_.time_slot;
    std::vector<double>& values = network_.boundary_values;
    for (std::size_t k = 0; k < model_.boundaries.size(); ++k) {
      const double start = model_.boundaries[k];
      const double end = model_.boundaries[std::min(k + 1, model_.boundaries.size() - 1)];
      const double last = std::max(start, just_before(end));
      values.insert(values.end(), {start, start, last, end});
      for (const auto& [formula, smooth] : columns) {
        if (smooth) {
          const Interval range = enclose(formula, {{start, last}});
          values.insert(values.end(),
                        {range.empty() ? NAN : range.low, range.empty() ? NAN : range.high});
        } else {
          values.push_back(formula({start}));
        }
      }
      check_cancellation();
    }
  }

  /// The formula, with its steps in time read from the current piece.
  Expression in_piece(const Formula& formula) {
    return graph_.rewrite(graph_.add(formula), [&](Expression vertex, const Expressions& now) {
      const auto found = time_ranges_.find(vertex);
      return found != time_ranges_.end() && found->second.is_point() ? found->second.low
                                                                     : graph_.like(vertex, now);
    });
  }

  Expression guarded(const ModelReaction& reaction, Expression rate) {
    for (const auto& [species, amount] : reaction.needs) {
      const Expression enough = amount == 1 ? variable(species)
                                            : call(Op::greater_equal, variable(species),
                                                   number(static_cast<double>(amount)));
      rate = call(Op::choose, enough, rate, number(0));
    }
    return rate;
  }

  /// The rates that are thinned take the first rows.
  void add_rates() {
    network_.rate_factors.resize(model_.reactions.size());
    network_.rate_constants.resize(model_.reactions.size(), 1);
    for (const bool thinned : {true, false}) {
      for (int k = 0; k < shape_.reactions; ++k) {
        const ModelReaction& reaction = model_.reactions[k];
        if (reaction.varies_smoothly != thinned) {
          continue;
        }
        Expression rate = in_piece(reaction.rate);
        if (const auto product =
                as_product_rate(reaction, rate, model_.species, network_.settings.rate_scale)) {
          network_.rate_constants[k] = product->constant;
          network_.rate_factors[k] = product->factors;
          continue;
        }
        if (thinned) {
          network_.thinned_reactions.push_back(k);
          results(Stage::thinning).push_back(guarded(reaction, rate));
          rate = upper_bound_of(graph_.add(reaction.rate), time_ranges_, model_.species);
        }
        network_.rate_factors[k] = {model_.species + shape_.formula_rates++,
                                    kernels::RateFactors::absent};
        results(Stage::rates).push_back(guarded(reaction, rate));
      }
    }
    shape_.thinned = static_cast<int>(network_.thinned_reactions.size());
  }

  void add_arguments(Stage stage, const DrawLaw& law) {
    for (std::size_t k = 0; k < 3; ++k) {
      results(stage).push_back(graph_.add(law.arguments[std::min(k, law.arguments.size() - 1)]));
    }
  }

  void add_draws() {
    for (const DrawLaw& law : model_.uncertain.laws) {
      network_.parameter_families.push_back(law.distribution);
      add_arguments(Stage::parameters, law);
    }
    for (int k = 0; k < shape_.reactions; ++k) {
      for (const VariableTerm& term : model_.reactions[k].terms) {
        network_.coefficients.push_back({k, term.species, term.sign, term.law.distribution});
        add_arguments(Stage::coefficients, term.law);
      }
    }
    shape_.coefficient_count = static_cast<int>(network_.coefficients.size());
    shape_.first_coefficient_slot = network_.variables;
    network_.variables += shape_.coefficient_count;
  }

  /// This is 1 where the formula is a number other than 0, and otherwise 0.
  Expression holds(Expression condition) {
    return call(Op::greater, call(Op::abs, condition), number(0));
  }

  void add_conditions() {
    Expression stopped = variable(shape_.stopped_slot);
    if (model_.stop_when) {
      stopped = call(Op::max, stopped, holds(in_piece(*model_.stop_when)));
      set(Stage::watch, shape_.stopped_slot, stopped);
    }
    Expression any_due = number(0);
    std::map<int, Expression> assigned;
    for (const ModelTrigger& trigger : model_.triggers) {
      const Expression held = state_variable(number(trigger.fires_at_start ? 0 : 1));
      const Expression due = state_variable(number(0));
      const Expression now = holds(in_piece(trigger.condition));
      const Expression turns = call(Op::greater, now, call(Op::max, held, stopped));
      set(Stage::watch, held->slot, now);
      set(Stage::watch, due->slot, turns);
      any_due = any_due + turns;
      for (const auto& [slot, formula] : trigger.assignments) {
        Expression& value = assigned.try_emplace(slot, variable(slot)).first->second;
        value = call(Op::choose, due, graph_.add(formula), value);
      }
    }
    if (!model_.triggers.empty()) {
      set(Stage::watch, shape_.due_slot, any_due);
    }
    for (const auto& [slot, value] : assigned) {
      set(Stage::assign, slot, value);
    }
  }

  /// Makes `watch` keep a variable, which starts at `first_value` and is replaced by `next(it)`.
  template <class Next>
  Expression accumulator(double first_value, Next next) {
    const Expression total = state_variable(number(first_value));
    set(Stage::watch, total->slot, next(total));
    return total;
  }

  Expression outcome_value(const ModelOutcome& outcome) {
    const Expression time = variable(model_.time_slot);
    if (outcome.kind == ModelOutcome::last) {
      return graph_.add(outcome.formula);
    }
    if (outcome.kind == ModelOutcome::count) {
      const Expression fired =
          call(Op::equal, variable(shape_.fired_slot), number(outcome.reaction));
      return accumulator(0, [&](Expression total) { return total + fired; });
    }
    const Expression value = in_piece(outcome.formula);
    if (outcome.kind == ModelOutcome::integral) {
      const Expression before = accumulator(0, [&](Expression) { return value; });
      const Expression since = accumulator(model_.start, [&](Expression) { return time; });
      return accumulator(
          0, [&](Expression total) { return total + multiply_no_nan(time - since, before); });
    }
    if (outcome.kind == ModelOutcome::highest) {
      return accumulator(-HUGE_VAL, [&](Expression most) { return call(Op::max, most, value); });
    }
    const Expression candidate = outcome.kind == ModelOutcome::lowest
                                     ? value
                                     : call(Op::choose, holds(value), time, number(HUGE_VAL));
    return accumulator(HUGE_VAL, [&](Expression least) { return call(Op::min, least, candidate); });
  }

  /// With `given`, the outcomes are NaN where it fails, and a last one says whether it holds.
  void add_outcomes() {
    std::vector<Expression>& values = results(Stage::outcomes);
    for (const ModelOutcome& outcome : model_.outcomes) {
      values.push_back(outcome_value(outcome));
    }
    if (model_.given) {
      const auto with_outcomes = [&](Expression vertex, const Expressions& now) {
        return vertex->op == Op::variable && vertex->slot > model_.time_slot
                   ? values[vertex->slot - model_.time_slot - 1]
                   : graph_.like(vertex, now);
      };
      const Expression met = holds(graph_.rewrite(graph_.add(*model_.given), with_outcomes));
      for (Expression& value : values) {
        value = call(Op::choose, met, value, number(NAN));
      }
      values.push_back(met);
    }
    shape_.outcomes = static_cast<int>(values.size());
  }

  const ReactionModel& model_;
  CompiledNetwork& network_;
  kernels::NetworkView& shape_;
  Graph graph_;
  std::map<Expression, ExpressionRange> time_ranges_;
  std::array<std::vector<Expression>, kernels::stage_count> results_;
};

}  // namespace

void write_stages(const ReactionModel& model, CompiledNetwork& network) {
  StageWriter(model, network).write();
}

}  // namespace tallywalk
