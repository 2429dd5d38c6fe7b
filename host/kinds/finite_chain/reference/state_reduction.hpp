// Gaussian elimination for chains, without a subtraction (Grassmann, Taksar and Heyman 1985), so
// that every result has full relative accuracy.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/numerics/budget.hpp"
#include "host/numerics/dense_matrix.hpp"
#include "host/numerics/extended_double.hpp"
#include "host/numerics/sparse_rows.hpp"

namespace tallywalk {

/// A `Subchain` is a chain on some of its states, which are numbered from 0.
struct Subchain {
  /// The `states` must increase, and there must be at least one.
  Subchain(const SparseRows& matrix, std::span<const std::uint32_t> states);

  /// The matrix Q holds the chances of moving to another of the states.
  SparseRows moves;
  /// These are the chances of leaving the states altogether.
  std::vector<double> exits;
};

/// At most this many states are put in a dense matrix to be reduced.
inline constexpr std::size_t max_dense_states = 6000;

/// Returns a budget of about ten seconds' work, for the reductions of one quantity.
Budget reduction_budget();

/// A `StateReduction` holds the factors of I - Q. States are removed one by one, and the paths
/// through each become direct moves. Sparse chains lose first the states that add the fewest moves.
class StateReduction {
 public:
  /// Throws a `RunError` if that costs too much, or if a chance of moving on underflows.
  StateReduction(const Subchain& chain, Budget& budget);

  /// Returns the stationary law of an irreducible chain without exits.
  std::vector<double> stationary() const;
  /// Returns the expected visits before leaving, from the weights `start`: x (I - Q) = start.
  std::vector<ExtendedDouble> visits(std::span<const double> start) const;
  /// Replaces each state's reward by the expected total before leaving: (I - Q) y = rewards.
  void accumulate(std::vector<double>& rewards) const;

  /// Returns the number of entries in the factors, which is the work of one solve.
  std::size_t entries() const { return onward_.entries() + inward_.entries() + order_.size(); }

 private:
  class Graph;

  void reduce_dense(DenseMatrix matrix, std::span<const std::uint32_t> states);
  void end_removal(std::uint32_t state, double departure);
  void substitute_back(std::vector<ExtendedDouble>& weights, std::size_t count) const;

  /// In the order of removal, these hold each state, its chance of moving on, and its moves to and
  /// from the states that were then left.
  std::vector<std::uint32_t> order_;
  std::vector<double> departure_;
  SparseRows onward_;
  SparseRows inward_;
  /// This many removals must have a way out: all but the last, if there are no exits.
  std::size_t open_removals_;
};

}  // namespace tallywalk
