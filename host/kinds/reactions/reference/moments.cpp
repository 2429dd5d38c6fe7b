// The means and variances of a network whose rates are affine in its populations.
#include <algorithm>
#include <cmath>

#include "host/formula/affine.hpp"
#include "host/formula/evaluate.hpp"
#include "host/kinds/reactions/reference/draw_laws.hpp"
#include "host/kinds/reactions/reference/exact.hpp"
#include "host/kinds/reactions/reference/moment_equations.hpp"

namespace tallywalk {
namespace {

/// Finds a formula's degree in the species, whatever the time is. Any degree over 1 stands for
/// every form that is not affine.
struct Degrees {
  using Value = int;
  int species;

  static int constant(double /*value*/) { return 0; }
  int variable(int slot) const { return slot < species ? 1 : 0; }
  static int apply(Op op, int a, int b, int c) {
    if (op == Op::add || op == Op::subtract || op == Op::negate) {
      return std::max(a, b);
    }
    if (op == Op::multiply || op == Op::divide) {
      return std::min(2, a + (op == Op::multiply ? b : 2 * b));
    }
    return op == Op::choose && a == 0 ? std::max(b, c) : a + b + c == 0 ? 0 : 2;
  }
};

std::optional<AffineFunction> affine_at(const ReactionModel& model, const Formula& formula,
                                        double time) {
  Graph graph;
  return as_affine(graph.add(formula.given(model.time_slot, {&time, 1})), model.species);
}

/// A rate must never be negative, and must fall to 0 by itself where a reactant is lacking.
std::optional<AffineReaction> affine_reaction(const ReactionModel& model,
                                              const ModelReaction& reaction, double time) {
  const std::optional<AffineFunction> rate = affine_at(model, reaction.rate, time);
  const auto is_valid = [](double value) { return value >= 0 && std::isfinite(value); };
  if (!rate || !is_valid(rate->intercept) || !std::ranges::all_of(rate->slopes, is_valid)) {
    return std::nullopt;
  }
  if (reaction.varies_smoothly && evaluate(reaction.rate, Degrees{model.species}) > 1) {
    return std::nullopt;
  }
  AffineReaction affine = {rate->intercept};
  affine.smooth_rate = reaction.varies_smoothly ? &reaction.rate : nullptr;
  for (int species = 0; species < model.species; ++species) {
    if (rate->slopes[species] != 0 ||
        (reaction.varies_smoothly && reaction.rate.depends_on(species))) {
      affine.slopes.emplace_back(species, rate->slopes[species]);
    }
  }
  for (const auto& [species, amount] : reaction.needs) {
    affine.needs_reactant = true;
    if (amount > 1 || affine.intercept != 0 || affine.slopes.size() > 1 ||
        (!affine.slopes.empty() && affine.slopes[0].first != species)) {
      return std::nullopt;
    }
  }
  for (const auto& [species, amount] : reaction.changes) {
    affine.mean_jump.emplace_back(species, static_cast<double>(amount));
  }
  for (const auto& [species, sign, law] : reaction.terms) {
    if (sign < 0 || !std::ranges::all_of(
                        law.arguments,
                        [](const Formula& argument) { return argument.constant().has_value(); })) {
      return std::nullopt;
    }
    const auto [mean, variance] = count_moments(law.distribution, law.values({}));
    if (!is_valid(mean) || !is_valid(variance)) {
      return std::nullopt;
    }
    affine.mean_jump.emplace_back(species, mean);
    affine.jump_variance.emplace_back(species, variance);
  }
  return affine;
}

std::optional<MomentEquations> equations_at(const ReactionModel& model, double time,
                                            Budget& budget) {
  std::vector<AffineReaction> reactions;
  for (const ModelReaction& reaction : model.reactions) {
    budget.spend(5000);
    std::optional<AffineReaction> affine = affine_reaction(model, reaction, time);
    if (!affine) {
      return std::nullopt;
    }
    reactions.push_back(std::move(*affine));
  }
  return MomentEquations(std::move(reactions), model.species);
}

ExactQuantity moments_of(const std::optional<AffineFunction>& function,
                         const std::vector<double>& moments) {
  if (!function) {
    return {};
  }
  const std::vector<double>& slopes = function->slopes;
  double mean = function->intercept;
  double variance = 0;
  for (std::size_t row = 0; row < slopes.size(); ++row) {
    mean += slopes[row] * moments[row];
    for (std::size_t column = 0; column < slopes.size() && slopes[row] != 0; ++column) {
      variance += slopes[row] * slopes[column] * moments[(row + 1) * slopes.size() + column];
    }
  }
  return {{mean, std::max(variance, 0.0)}};
}

void add_observation(const ReactionModel& model, double time, const std::vector<double>& moments,
                     ReactionExact& exact) {
  const std::size_t species = model.species;
  for (std::size_t k = 0; k < model.reported.size(); ++k) {
    exact.quantities[k].push_back(
        k < species ? ExactQuantity{{moments[k], std::max(moments[(k + 1) * species + k], 0.0)}}
                    : moments_of(affine_at(model, model.defined[k - species], time), moments));
  }
}

}  // namespace

std::optional<ReactionExact> solve_moments(const ReactionModel& model, double operations) {
  if (model.time_slot > model.species || !model.triggers.empty() || model.stop_when) {
    return std::nullopt;
  }
  Budget budget(operations, RunError("the equations of the network's moments take too many steps",
                                     "", "`tallywalk run` checks its own paths instead"));
  std::vector<double> moments((model.species + 1) * static_cast<std::size_t>(model.species));
  std::ranges::transform(model.initial, moments.begin(), [](const Formula& f) { return f({}); });
  ReactionExact exact = {{model.reported, model.times}, "moments"};
  exact.quantities.resize(model.reported.size());
  std::optional<MomentEquations> equations;
  const std::vector<double>& boundaries = model.boundaries;
  for (std::size_t k = 0; k < boundaries.size(); ++k) {
    if (std::ranges::binary_search(model.times, boundaries[k])) {
      add_observation(model, boundaries[k], moments, exact);
    }
    if (k + 1 == boundaries.size()) {
      break;
    }
    if (!equations || std::ranges::binary_search(model.jumps, boundaries[k])) {
      equations = equations_at(model, boundaries[k], budget);
    }
    if (!equations) {
      return std::nullopt;
    }
    exact.error_bound += equations->advance(moments, boundaries[k], boundaries[k + 1], budget);
  }
  for (const ModelOutcome& outcome : model.outcomes) {
    if (outcome.kind == ModelOutcome::last && !model.given) {
      exact.outcomes.push_back(
          {moments_of(affine_at(model, outcome.formula, model.times.back()), moments),
           outcome.name});
    }
  }
  if (!std::ranges::all_of(moments, [](double moment) { return std::isfinite(moment); })) {
    throw RunError("the network's moments are too large for a double", "times", "shorten times");
  }
  exact.error_bound += 1e-13;
  return exact;
}

}  // namespace tallywalk
