#include "host/kinds/reactions/reference/dynamics.hpp"

#include <algorithm>
#include <cmath>

#include "tallywalk/errors.hpp"

namespace tallywalk {

NetworkDynamics::NetworkDynamics(const ReactionModel& model, std::vector<int> tracked)
    : model_(model),
      tracked_(std::move(tracked)),
      is_watched_(!tracked_.empty() || !model.triggers.empty() || model.stop_when),
      first_trigger_slot_(outcome_slot(static_cast<int>(model.outcomes.size()))),
      one_slot_(first_trigger_slot_ + static_cast<int>(model.triggers.size())) {
  for (const ModelReaction& reaction : model.reactions) {
    shortcuts_.push_back(shortcut_of(reaction));
  }
  find_dependents();
}

/// The constant is the formula's own value where every population is 1.
NetworkDynamics::Shortcut NetworkDynamics::shortcut_of(const ModelReaction& reaction) const {
  std::vector<int> slots;
  const std::span<const Node> nodes = reaction.rate.nodes();
  for (const Node& node : nodes) {
    if (node.op == Op::variable && node.slot < model_.species) {
      slots.push_back(node.slot);
    } else if (node.op != Op::constant && node.op != Op::multiply &&
               (node.op != Op::divide || nodes[node.arguments[1]].op != Op::constant)) {
      return {};
    }
  }
  const double constant = reaction.rate(std::vector<double>(model_.species, 1));
  const auto is_covered = [&](const SpeciesAmount& need) {
    return need.amount == 1 && std::ranges::count(slots, need.species) > 0;
  };
  if (slots.size() > 2 || !(constant >= 0) || !std::ranges::all_of(reaction.needs, is_covered) ||
      model_.stop_when) {
    return {};
  }
  slots.resize(2, one_slot_);
  return {true, constant, {slots[0], slots[1]}};
}

void NetworkDynamics::find_dependents() {
  std::vector<std::vector<int>> readers(model_.species);
  for (int k = 0; k < std::ssize(model_.reactions); ++k) {
    for (const Node& node : model_.reactions[k].rate.nodes()) {
      if (node.op == Op::variable && node.slot < model_.species) {
        readers[node.slot].push_back(k);
      }
    }
    for (const SpeciesAmount& need : model_.reactions[k].needs) {
      readers[need.species].push_back(k);
    }
  }
  for (const ModelReaction& reaction : model_.reactions) {
    std::vector<int>& list = dependents_.emplace_back();
    const auto add = [&](const auto& changed) {
      list.insert(list.end(), readers[changed.species].begin(), readers[changed.species].end());
    };
    std::ranges::for_each(reaction.changes, add);
    std::ranges::for_each(reaction.terms, add);
    std::ranges::sort(list);
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
}

NetworkState NetworkDynamics::first_state(std::span<const double> parameters) const {
  NetworkState state(one_slot_ + 2);
  std::ranges::copy(parameters, state.begin() + model_.species);
  for (int slot = 0; slot < model_.time_slot; ++slot) {
    const double value = model_.initial[slot](state);
    state[slot] = slot < model_.species ? std::round(value) : value;
  }
  state[model_.time_slot] = model_.start;
  for (const int k : tracked_) {
    const ModelOutcome::Kind kind = model_.outcomes[k].kind;
    const bool is_least = kind == ModelOutcome::lowest || kind == ModelOutcome::first;
    state[outcome_slot(k)] = kind == ModelOutcome::highest ? -HUGE_VAL : is_least ? HUGE_VAL : 0;
  }
  for (std::size_t k = 0; k < model_.triggers.size(); ++k) {
    state[first_trigger_slot_ + k] = model_.triggers[k].fires_at_start ? 0 : 1;
  }
  state[one_slot_] = 1;
  return state;
}

double NetworkDynamics::formula_rate(int reaction, const NetworkState& state) const {
  const ModelReaction& own = model_.reactions[reaction];
  const auto lacks = [&](const SpeciesAmount& need) {
    return state[need.species] < static_cast<double>(need.amount);
  };
  if (has_stopped(state) || std::ranges::any_of(own.needs, lacks)) {
    return 0;
  }
  const double rate = own.rate(state);
  return rate >= model_.least_rate() ? std::max(rate, 0.0) : NAN;
}

void NetworkDynamics::fire(int reaction, std::span<const double> sizes, NetworkState& state) const {
  const ModelReaction& own = model_.reactions[reaction];
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    if (own.terms[k].sign < 0 && sizes[k] > state[own.terms[k].species]) {
      return;
    }
  }
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    state[own.terms[k].species] += own.terms[k].sign * sizes[k];
  }
  for (const auto& [species, amount] : own.changes) {
    state[species] += static_cast<double>(amount);
  }
  for (const int k : tracked_) {
    state[outcome_slot(k)] += model_.outcomes[k].reaction == reaction ? 1 : 0;
  }
}

void NetworkDynamics::update_outcomes(NetworkState& state) const {
  for (const int k : tracked_) {
    const ModelOutcome& outcome = model_.outcomes[k];
    double& value = state[outcome_slot(k)];
    if (outcome.kind == ModelOutcome::highest || outcome.kind == ModelOutcome::lowest) {
      const Op extreme = outcome.kind == ModelOutcome::highest ? Op::max : Op::min;
      value = operation(extreme).apply(value, outcome.formula(state), 0);
    } else if (outcome.kind == ModelOutcome::first && std::isinf(value) &&
               condition_holds(outcome.formula, state)) {
      value = state[model_.time_slot];
    }
  }
}

bool NetworkDynamics::settle(NetworkState& state) const {
  std::vector<std::pair<int, double>> assignments;
  for (int round = 0; round < 1000; ++round) {
    update_outcomes(state);
    if (model_.stop_when && condition_holds(*model_.stop_when, state)) {
      state.back() = 1;
    }
    for (std::size_t k = 0; k < model_.triggers.size(); ++k) {
      const ModelTrigger& trigger = model_.triggers[k];
      const bool holds = condition_holds(trigger.condition, state);
      if (std::exchange(state[first_trigger_slot_ + k], holds ? 1 : 0) == 0 && holds &&
          !has_stopped(state)) {
        for (const auto& [slot, formula] : trigger.assignments) {
          assignments.emplace_back(slot, formula(state));
        }
      }
    }
    if (assignments.empty()) {
      return round > 0;
    }
    for (const auto& [slot, value] : std::exchange(assignments, {})) {
      state[slot] = slot < model_.species ? std::round(value) : value;
      if (slot < model_.species && (state[slot] < 0 || !(std::abs(state[slot] - value) <= 1e-3))) {
        throw RunError("a trigger sets " + model_.names[slot] + " to no population", "triggers");
      }
    }
  }
  throw RunError("the triggers set each other off without end", "triggers");
}

}  // namespace tallywalk
