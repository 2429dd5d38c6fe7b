// The transition probabilities of a chain, as the exact analysis sees them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "host/kinds/finite_chain/model/chain_model.hpp"

namespace tallywalk {

/// Returns the chance that Metropolis-Hastings accepts a move from i to j: min(1, pi_j h_ji / (pi_i
/// h_ij)), and 1 where the denominator is 0. Works in logs, because unnormalised posteriors
/// underflow.
double acceptance(const ChainModel& model, std::uint32_t i, std::uint32_t j);

/// Returns rows `begin` up to `end` of a Metropolis chain's P. A move that is possible has an entry
/// even if its chance underflows.
SparseRows metropolis_rows(const ChainModel& model, std::uint32_t begin, std::uint32_t end);

/// Returns the law on `states` that is proportional to the target, which is not 0 on all of them.
std::vector<double> target_on(const ChainModel& model, std::span<const std::uint32_t> states);

class Transitions {
 public:
  explicit Transitions(std::shared_ptr<const ChainModel> model);

  const ChainModel& model() const { return *model_; }
  std::uint32_t size() const { return model_->size(); }
  /// Returns P, or null for a built-in proposal on so many states that it is never formed.
  const SparseRows* matrix() const;
  /// Returns the normalised target of a Metropolis chain.
  const std::vector<double>& target() const { return target_; }
  /// For the uniform proposal, returns the states from the most probable to the least.
  const std::vector<std::uint32_t>& ranking() const { return ranking_; }

  /// Returns a Metropolis chain's sum of min(pi_i h_ij, pi_j h_ji), unless it has too many terms.
  std::optional<double> acceptance_rate() const;

 private:
  std::shared_ptr<const ChainModel> model_;
  std::optional<SparseRows> metropolis_matrix_;
  std::vector<double> target_;
  std::vector<std::uint32_t> ranking_;
};

}  // namespace tallywalk
