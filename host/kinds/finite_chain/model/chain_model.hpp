// The validated model of a finite chain, from which the sampler and the reference both start.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/kinds/finite_chain/model/discrete_target.hpp"
#include "host/numerics/sparse_rows.hpp"
#include "tallywalk/finite_chain.hpp"

namespace tallywalk {

inline constexpr std::uint64_t max_chains = std::uint64_t{1} << 44;
/// This limits the steps of one chain, warm-up included.
inline constexpr std::uint64_t max_chain_steps = std::uint64_t{1} << 40;
/// These limit the number of `times`, and its product with the number of states.
inline constexpr std::size_t max_chain_times = 100'000;
inline constexpr std::size_t max_cells_at_times = std::size_t{1} << 23;

struct ChainModel {
  /// This says where the next state, or the proposal for it, comes from.
  enum class Moves { matrix, neighbours, any_state };

  States states;
  Moves moves = Moves::matrix;
  /// The matrix is P, or a Metropolis chain's H, with rows as the current state.
  SparseRows matrix;
  /// The proposal `neighbours` reaches this many states to either side.
  std::uint32_t width = 0;
  /// For a Metropolis chain this is log(pi_i / max pi), with -inf where pi_i is 0. Otherwise it is
  /// empty.
  std::vector<double> log_target;
  TailEstimate tail;
  /// See `StochasticMatrix::entry_rounding`.
  double entry_rounding = 0;
  /// This is the law at step 0. For a stationary start it is empty until the reference supplies it.
  std::vector<double> start;
  /// Chains stay in these states, whatever `matrix` and `moves` say. The indices increase.
  std::vector<std::uint32_t> stop_states;
  std::optional<ChainEstimate> estimate;
  std::vector<std::string> notes;

  std::uint32_t size() const { return states.size(); }
  bool is_metropolis() const { return !log_target.empty(); }
  /// Returns h_ij of a built-in proposal, for each j that it can propose.
  double proposal_chance() const {
    return 1.0 / (moves == Moves::neighbours ? 2.0 * width : size());
  }
  /// These return the first state that a built-in proposal reaches from i, and one past the last.
  std::uint32_t reach_begin(std::uint32_t i) const {
    return moves == Moves::neighbours && i > width ? i - width : 0;
  }
  std::uint32_t reach_end(std::uint32_t i) const {
    return moves == Moves::neighbours ? std::min(size(), i + width + 1) : size();
  }
  /// Returns a bound on the number of entries in P.
  std::uint64_t most_entries() const {
    const std::uint64_t row = moves == Moves::neighbours ? std::min(2 * width + 1, size()) : size();
    return moves == Moves::matrix ? matrix.entries() : row * size();
  }
};

ChainModel make_chain_model(const FiniteChain& chain, const ChainEnsemble& ensemble);

/// Returns `matrix` with the rows of the increasing `states` replaced by a 1 on the diagonal.
SparseRows with_absorbing_states(const SparseRows& matrix, std::span<const std::uint32_t> states);

/// Checks the steps and times, and returns the ensemble with the default of `steps` filled in.
ChainEnsemble validated(ChainEnsemble ensemble);
/// Does the same, and checks that there are chains and counted steps.
ChainEnsemble validated_for_sampling(ChainEnsemble ensemble);

}  // namespace tallywalk
