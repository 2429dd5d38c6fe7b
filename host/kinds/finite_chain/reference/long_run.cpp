#include "host/kinds/finite_chain/reference/long_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/kinds/finite_chain/reference/classes.hpp"
#include "host/kinds/finite_chain/reference/power_iteration.hpp"

namespace tallywalk {
namespace {

/// These are relative gaps between the two flows along an edge. The first counts as detailed
/// balance. Under the second, the weights that balance gives are as accurate as elimination.
constexpr double balanced = 1e-9;
constexpr double exactly_balanced = 1e-12;

bool in_target(const ChainModel& model, const CommunicatingClass& found) {
  return model.is_metropolis() && !std::isinf(model.log_target[found.states.front()]);
}

/// Sets pi_j = pi_i p_ij / p_ji along a tree, and returns the largest relative gap on other edges.
double balance_weights(const SparseRows& moves, std::vector<ExtendedDouble>& weights) {
  weights.assign(moves.rows(), 0);
  weights[0] = 1;
  double gap = 0;
  std::vector<std::uint32_t> reached = {0};
  for (std::size_t next = 0; next < reached.size() && gap <= balanced; ++next) {
    const std::uint32_t i = reached[next];
    for (const std::uint32_t k : moves.row(i)) {
      const std::uint32_t j = moves.column[k];
      const double back = moves.at(j, i);
      if (back == 0 || moves.value[k] == 0) {
        return 1;
      }
      const ExtendedDouble weight = weights[i] * moves.value[k] / back;
      if (!weights[j].is_zero()) {
        gap = std::max(gap, std::abs(static_cast<double>(weight / weights[j]) - 1));
      } else {
        weights[j] = weight;
        reached.push_back(j);
      }
    }
  }
  return gap;
}

std::vector<double> stationary_law(const Subchain& part, Budget& budget, FiniteChainExact& exact) {
  std::vector<ExtendedDouble> weights;
  const double gap = balance_weights(part.moves, weights);
  exact.reversible = *exact.reversible && gap <= balanced;
  if (gap <= exactly_balanced) {
    return shares_of(weights);
  }
  return solve_subchain(part, budget, [](auto&& solver) { return solver.stationary(); });
}

/// Adds to `arrivals` the chance of stepping into each state from a transient one. Returns the
/// expected steps among those.
double follow_transients(const Transitions& chain, const std::vector<std::uint32_t>& transient,
                         std::vector<double>& arrivals) {
  const SparseRows& matrix = *chain.matrix();
  const Subchain part(matrix, transient);
  std::vector<double> start;
  start.reserve(transient.size());
  for (const std::uint32_t i : transient) {
    start.push_back(chain.model().start[i]);
  }
  Budget budget = reduction_budget();
  const std::vector<ExtendedDouble> visits =
      solve_subchain(part, budget, [&](auto&& solver) { return solver.visits(start); });
  ExtendedDouble steps;
  for (std::size_t index = 0; index < transient.size(); ++index) {
    steps += visits[index];
    for (const std::uint32_t k : matrix.row(transient[index])) {
      arrivals[matrix.column[k]] += static_cast<double>(visits[index] * matrix.value[k]);
    }
  }
  return static_cast<double>(steps);
}

/// Returns the chance that each recurrent state is the first one entered, or nothing if that is not
/// known.
std::vector<double> first_arrivals(const Transitions& chain, FiniteChainExact& exact) {
  std::vector<double> arrivals = chain.model().start;
  std::vector<const CommunicatingClass*> class_of(chain.size());
  std::vector<std::uint32_t> starts;
  bool starts_transient = false;
  for (const CommunicatingClass& found : exact.classes) {
    for (const std::uint32_t i : found.states) {
      class_of[i] = &found;
      if (arrivals[i] > 0) {
        starts.push_back(i);
        starts_transient |= !found.recurrent;
      }
    }
  }
  if (!starts_transient) {
    exact.mean_steps_to_absorption = 0;
    return arrivals;
  }
  std::vector<std::uint32_t> transient;
  std::vector<std::uint32_t> ends;
  const std::vector<bool> reached = reachable(*chain.matrix(), std::move(starts));
  for (std::uint32_t i = 0; i < chain.size(); ++i) {
    if (reached[i]) {
      (class_of[i]->recurrent ? ends : transient).push_back(i);
    }
  }
  // If the only end is a stop state, the first passage has solved the same equations.
  if (ends.size() == 1 && exact.first_passage && exact.first_passage->probability > 0) {
    exact.mean_steps_to_absorption = exact.first_passage->mean;
    arrivals[ends[0]] = 1;
    return arrivals;
  }
  try {
    exact.mean_steps_to_absorption = follow_transients(chain, transient, arrivals);
  } catch (const RunError& error) {
    exact.notes.push_back(fmt::format("Absorption is left out: {}.", error.message()));
    if (std::ranges::any_of(ends,
                            [&](std::uint32_t i) { return class_of[i] != class_of[ends[0]]; })) {
      return {};
    }
    arrivals[ends[0]] = 1;
  }
  return arrivals;
}

}  // namespace

void add_classes(const Transitions& chain, FiniteChainExact& exact) {
  exact.classes = find_classes(chain);
  exact.reversible = true;
  Budget budget = reduction_budget();
  bool given_up = false;
  for (CommunicatingClass& found : exact.classes) {
    if (!found.recurrent) {
      found.period = 0;
    } else if (found.states.size() == 1) {
      found.stationary = {1};
    } else if (in_target(chain.model(), found)) {
      found.stationary = target_on(chain.model(), found.states);
    } else if (!given_up) {
      try {
        found.stationary = stationary_law({*chain.matrix(), found.states}, budget, exact);
      } catch (const RunError& error) {
        given_up = true;
        exact.notes.push_back(fmt::format("A stationary law is left out: {}.", error.message()));
      }
    }
  }
  if (chain.model().is_metropolis()) {
    exact.reversible = true;
  }
}

void add_absorption(const Transitions& chain, FiniteChainExact& exact) {
  const std::vector<double> arrivals = first_arrivals(chain, exact);
  if (arrivals.empty()) {
    return;
  }
  auto recurrent = exact.classes | std::views::filter(&CommunicatingClass::recurrent);
  double total = 0;
  for (CommunicatingClass& found : recurrent) {
    found.absorption = 0;
    for (const std::uint32_t i : found.states) {
      *found.absorption += arrivals[i];
    }
    total += *found.absorption;
  }
  std::vector<double> limit(chain.size());
  bool known = true;
  for (CommunicatingClass& found : recurrent) {
    *found.absorption /= total;
    known &= *found.absorption == 0 || !found.stationary.empty();
    for (std::size_t k = 0; k < found.stationary.size(); ++k) {
      limit[found.states[k]] = *found.absorption * found.stationary[k];
    }
  }
  if (known) {
    exact.limit = std::move(limit);
  }
}

std::vector<double> joined_stationary_laws(const Classes& classes, std::size_t size) {
  std::vector<double> law(size);
  for (const CommunicatingClass* found : classes) {
    if (found->stationary.empty()) {
      return {};
    }
    for (std::size_t k = 0; k < found->states.size(); ++k) {
      law[found->states[k]] = found->stationary[k];
    }
  }
  return law;
}

Classes stationary_classes(const ChainModel& model, const FiniteChainExact& exact) {
  Classes classes;
  for (const CommunicatingClass& found : exact.classes) {
    if (model.is_metropolis() ? in_target(model, found) : found.recurrent) {
      classes.push_back(&found);
    }
  }
  return classes;
}

}  // namespace tallywalk
