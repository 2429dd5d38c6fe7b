// Chooses which states a summary or a plot shows, and names them.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "tallywalk/finite_chain_result.hpp"

namespace tallywalk {

/// The states from `begin` up to `end`, which share a row of a table.
struct StateRun {
  std::size_t begin;
  std::size_t end;

  std::string name(const States& states) const;
  double sum(std::span<const double> law) const;
};

/// Returns all states if there are at most `most`. Otherwise it returns bins over the bulk of the
/// numbers, or the names with the largest `weights`.
std::vector<StateRun> shown_states(const States& states, const std::vector<double>& weights,
                                   std::size_t most);

/// Returns each count's share of their sum.
std::vector<double> shares_of_counts(std::span<const std::uint64_t> counts);

/// Returns the sum of a law over some states, or NaN if the law is not known.
double mass_on(std::span<const std::uint32_t> states, std::span<const double> law);

/// The laws at a result's times, as shares. Either list is empty if it is absent, and an exact law
/// is empty if it is not known.
struct LawsAtTimes {
  explicit LawsAtTimes(const FiniteChainResult& result);

  std::vector<std::vector<double>> sampled;
  const std::vector<std::vector<double>>& exact;
  /// This is each state's largest share at any of the times. A named absorbing state gets 1 more
  /// once it is reached, so that a rare default is never the state left out.
  std::vector<double> peak;
};

/// Returns whether a result is about where and when chains end, and not about an equilibrium.
bool is_about_absorption(const FiniteChainResult& result);

/// Returns the result's convergence, unless it is about absorption, where there is none to reach.
inline std::optional<Convergence> shown_convergence(const FiniteChainResult& result) {
  return is_about_absorption(result) ? std::nullopt : result.convergence;
}

}  // namespace tallywalk
