// A finite chain, validated: what the samplers and the exact analysis both start from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/kinds/finite_chain/model/discrete_target.hpp"
#include "host/numerics/sparse_rows.hpp"
#include "tallywalk/finite_chain.hpp"

namespace tallywalk {

inline constexpr std::uint64_t max_chains = std::uint64_t{1} << 44;
/// Of one chain, warm-up included.
inline constexpr std::uint64_t max_chain_steps = std::uint64_t{1} << 40;

struct ChainModel {
  /// Where the next state, or the proposal for it, comes from.
  enum class Moves { matrix, neighbours, any_state };

  States states;
  Moves moves = Moves::matrix;
  /// P, or a Metropolis chain's H, with rows as the current state.
  SparseRows matrix;
  /// How many places to either side `neighbours` reaches.
  std::uint32_t width = 0;
  /// log(pi_i / max pi), and -inf where pi_i is 0. Empty unless proposals are accepted or rejected.
  std::vector<double> log_target;
  TailEstimate tail;
  /// See `StochasticMatrix::entry_rounding`.
  double entry_rounding = 0;
  /// The law at step 0. Empty for a stationary start, until the exact analysis supplies it.
  std::vector<double> start;
  std::vector<std::string> notes;

  std::uint32_t size() const { return states.size(); }
  bool is_metropolis() const { return !log_target.empty(); }
  /// h_ij of a built-in proposal, for each j that it can propose.
  double proposal_chance() const {
    return 1.0 / (moves == Moves::neighbours ? 2.0 * width : size());
  }
  /// The first state that a built-in proposal reaches from i, and one past the last.
  std::uint32_t reach_begin(std::uint32_t i) const {
    return moves == Moves::neighbours && i > width ? i - width : 0;
  }
  std::uint32_t reach_end(std::uint32_t i) const {
    return moves == Moves::neighbours ? std::min(size(), i + width + 1) : size();
  }
};

ChainModel make_chain_model(const FiniteChain& chain, const ChainStart& initial);

/// Checks the number of steps, and for sampling that there are chains and counted steps.
void validate(const ChainEnsemble& ensemble);
void validate_for_sampling(const ChainEnsemble& ensemble);

}  // namespace tallywalk
