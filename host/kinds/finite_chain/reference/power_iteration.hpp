// Solves a chain's linear equations by iteration. This suits a large chain that mixes well, which
// is just the kind that state reduction fills in.
#pragma once

#include <vector>

#include "host/kinds/finite_chain/reference/state_reduction.hpp"

namespace tallywalk {

/// This class has the three solvers of `StateReduction`. Each throws a `RunError` if the chain
/// mixes too slowly.
class PowerIteration {
 public:
  explicit PowerIteration(const Subchain& chain);

  std::vector<double> stationary();
  std::vector<ExtendedDouble> visits(std::vector<double> start);
  void accumulate(std::vector<double>& rewards);

 private:
  using Vector = std::vector<double>;

  /// Returns `moves` times x, for the lazy version of the chain.
  Vector multiply(const SparseRows& moves, const Vector& x);
  /// Returns the solution y of (I - `moves`) y = `term`, which has no negative entry.
  Vector neumann_series(const SparseRows& moves, Vector term);

  const Subchain& chain_;
  /// This is the chance that the lazy chain stays in each state.
  Vector diagonal_;
  Budget budget_{1e9, RunError("the chain mixes too slowly")};
};

/// Calls `solve` with the chain's `StateReduction` or its `PowerIteration`. A large chain gets a
/// short try at reduction first, and the whole budget only if it also mixes slowly.
template <class Solve>
auto solve_subchain(const Subchain& chain, Budget& budget, Solve solve) {
  if (chain.exits.size() > max_dense_states) {
    try {
      Budget short_try(2e7 + 10 * static_cast<double>(chain.moves.entries()), RunError(""));
      return solve(StateReduction(chain, short_try));
    } catch (const RunError&) {
      budget.spend(1e8);
    }
    try {
      return solve(PowerIteration(chain));
    } catch (const RunError&) {
      budget.spend(2e8);
    }
  }
  return solve(StateReduction(chain, budget));
}

}  // namespace tallywalk
