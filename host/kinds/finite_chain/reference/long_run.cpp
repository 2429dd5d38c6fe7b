#include "host/kinds/finite_chain/reference/long_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/kinds/finite_chain/reference/classes.hpp"
#include "host/kinds/finite_chain/reference/state_reduction.hpp"

namespace tallywalk {
namespace {

/// Relative gaps between the flows of an edge: what counts as detailed balance, and what leaves the
/// weights from it as accurate as elimination would.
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
      if (back == 0) {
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

/// Iteration, for a large chain that mixes well: just the kind that elimination fills in.
class Iteration {
 public:
  explicit Iteration(const Subchain& chain) : chain_(chain) {}

  /// Two starts must meet in every state, or nearly separate parts would pass for settled.
  std::vector<double> stationary() {
    std::vector<double> spread(chain_.exits.size(), 1.0 / static_cast<double>(chain_.exits.size()));
    std::vector<double> pointed(spread.size());
    pointed[0] = 1;
    const auto met = [](double a, double b) { return std::abs(a - b) <= 1e-13 * a + 1e-300; };
    while (!std::ranges::equal(spread, pointed, met)) {
      advance(spread);
      advance(pointed);
    }
    return shares_of({spread.begin(), spread.end()});
  }

  std::vector<ExtendedDouble> visits(std::vector<double> law) {
    std::vector<ExtendedDouble> total(law.size());
    while (std::reduce(law.begin(), law.end()) > 1e-17) {
      for (std::size_t i = 0; i < law.size(); ++i) {
        total[i] += pace * law[i];
      }
      advance(law);
    }
    return total;
  }

 private:
  /// The chain is made lazy, so that it has no period.
  static constexpr double pace = 0.875;

  void advance(std::vector<double>& law) {
    budget_.spend(static_cast<double>(chain_.moves.entries() + 4 * law.size()));
    std::vector<double> next(law.size());
    for (std::size_t i = 0; i < law.size(); ++i) {
      double left = law[i] - pace * law[i] * chain_.exits[i];
      for (const std::uint32_t k : chain_.moves.row(i)) {
        const double flow = pace * law[i] * chain_.moves.value[k];
        next[chain_.moves.column[k]] += flow;
        left -= flow;
      }
      next[i] += left;
    }
    law = std::move(next);
  }

  const Subchain& chain_;
  Budget budget_{1e9, RunError("the chain mixes too slowly")};
};

/// Calls `solve` with the chain's factors, or with its iteration. Elimination gets a short try
/// first, and the whole budget only if the chain also mixes slowly.
template <class Solve>
auto by_either_method(const Subchain& part, Budget& budget, Solve solve) {
  if (part.exits.size() > max_dense_states) {
    try {
      Budget short_try(2e7 + 10 * static_cast<double>(part.moves.entries()), RunError(""));
      return solve(StateReduction(part, short_try));
    } catch (const RunError&) {
      budget.spend(1e8);
    }
    try {
      return solve(Iteration(part));
    } catch (const RunError&) {
      budget.spend(2e8);
    }
  }
  return solve(StateReduction(part, budget));
}

std::vector<double> stationary_law(const Subchain& part, Budget& budget, FiniteChainExact& exact) {
  std::vector<ExtendedDouble> weights;
  const double gap = balance_weights(part.moves, weights);
  exact.reversible = *exact.reversible && gap <= balanced;
  if (gap <= exactly_balanced) {
    return shares_of(weights);
  }
  return by_either_method(part, budget, [](auto&& method) { return method.stationary(); });
}

/// The states that the start can reach, in order.
std::vector<std::uint32_t> reachable(const SparseRows& matrix, const std::vector<double>& start) {
  std::vector<bool> seen(start.size());
  std::vector<std::uint32_t> states;
  const auto reach = [&](std::uint32_t i) {
    if (!seen[i]) {
      seen[i] = true;
      states.push_back(i);
    }
  };
  for (std::uint32_t i = 0; i < start.size(); ++i) {
    if (start[i] > 0) {
      reach(i);
    }
  }
  for (std::size_t next = 0; next < states.size();) {
    for (const std::uint32_t k : matrix.row(states[next++])) {
      reach(matrix.column[k]);
    }
  }
  std::ranges::sort(states);
  return states;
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
      by_either_method(part, budget, [&](auto&& method) { return method.visits(start); });
  ExtendedDouble steps;
  for (std::size_t place = 0; place < transient.size(); ++place) {
    steps += visits[place];
    for (const std::uint32_t k : matrix.row(transient[place])) {
      arrivals[matrix.column[k]] += static_cast<double>(visits[place] * matrix.value[k]);
    }
  }
  return static_cast<double>(steps);
}

/// By recurrent state, the chance that it is the first one entered. Empty if that is not known.
std::vector<double> first_arrivals(const Transitions& chain, FiniteChainExact& exact) {
  std::vector<double> arrivals = chain.model().start;
  std::vector<const CommunicatingClass*> class_of(chain.size());
  bool starts_transient = false;
  for (const CommunicatingClass& found : exact.classes) {
    for (const std::uint32_t i : found.states) {
      class_of[i] = &found;
      starts_transient |= !found.recurrent && arrivals[i] > 0;
    }
  }
  if (!starts_transient) {
    exact.mean_steps_to_absorption = 0;
    return arrivals;
  }
  std::vector<std::uint32_t> transient;
  std::vector<std::uint32_t> ends;
  for (const std::uint32_t i : reachable(*chain.matrix(), arrivals)) {
    (class_of[i]->recurrent ? ends : transient).push_back(i);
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

std::vector<const CommunicatingClass*> classes_at_stake(const ChainModel& model,
                                                        const FiniteChainExact& exact) {
  std::vector<const CommunicatingClass*> classes;
  for (const CommunicatingClass& found : exact.classes) {
    if (model.is_metropolis() ? in_target(model, found) : found.recurrent) {
      classes.push_back(&found);
    }
  }
  return classes;
}

}  // namespace tallywalk
