// What is known of a finite Markov chain after sampling it or solving it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tallywalk/outcome.hpp"

namespace tallywalk {

/// A law nearer than this to its target, in total variation, has converged.
inline constexpr double converged_distance = 0.01;

/// The labels of a chain's states: values of theta, or names, but not both. Every list by state
/// follows their order.
struct States {
  std::vector<double> values = {};
  std::vector<std::string> names = {};

  std::size_t size() const { return values.size() + names.size(); }
  bool numeric() const { return !values.empty(); }
  /// The label of the state at a place, as text.
  std::string label(std::size_t place) const;
};

/// Theta in brief. Empty where the states are names.
struct ThetaSummary {
  std::optional<double> mean;
  std::optional<double> sd;
  /// By entry of `quantile_levels`.
  std::vector<double> quantiles;
};

struct FiniteChainSample : ThetaSummary {
  std::uint64_t chains = 0;
  std::uint64_t steps = 0;
  /// Visits by state, one after each counted step.
  std::vector<std::uint64_t> counts;
  /// Where the chains stood when the warm-up ended, and after their last step.
  std::vector<std::uint64_t> after_warmup;
  std::vector<std::uint64_t> final;
  /// From the spread between chains, so it needs two.
  std::optional<double> mean_se;
  /// Metropolis: the share of counted steps whose proposal was accepted.
  std::optional<double> acceptance_rate;
};

/// States that can all reach each other.
struct CommunicatingClass {
  /// Places in the list of states, in order.
  std::vector<std::uint32_t> states;
  /// Whether the class is never left. Only then do the other fields apply.
  bool recurrent = false;
  std::uint32_t period = 0;
  /// Follows `states`.
  std::vector<double> stationary;
  /// The chance of ending in this class.
  std::optional<double> absorption;
};

/// The total variation from the target (Metropolis) or from `limit`, at some steps.
struct DistanceByStep {
  std::vector<std::uint64_t> step;
  std::vector<double> value;
};

/// What is undefined, or would cost too much, is empty and has a note. The mean and quantiles are
/// those of `limit`.
struct FiniteChainExact : ThetaSummary {
  /// The expected shares of `counts` and `final`, and a bound on the total error of each. For an
  /// infinite set the bound includes the estimated mass of the states left out.
  std::vector<double> occupancy;
  std::vector<double> final;
  double error_bound = 0;
  /// The long-run share of time in each state, from this start.
  std::vector<double> limit;
  DistanceByStep distance;
  /// Absent if the law after the warm-up is not known, and nothing else rules convergence out.
  std::optional<Convergence> convergence;

  std::vector<CommunicatingClass> classes;
  /// Until a recurrent class is entered.
  std::optional<double> mean_steps_to_absorption;
  std::optional<bool> reversible;
  /// The largest |pi_i p_ij - pi_j p_ji|, and the largest |(pi P)_j - pi_j|.
  std::optional<double> balance_residual;
  std::optional<double> global_balance_residual;

  /// The steps after which every start is within 1/4 of the stationary law, in total variation.
  std::optional<std::uint64_t> mixing_time;
  /// 1 less the second largest eigenvalue.
  std::optional<double> spectral_gap;
  /// 1 plus twice the sum of theta's autocorrelations, and all counted steps divided by that.
  std::optional<double> autocorrelation_time;
  std::optional<double> effective_sample_size;

  /// Metropolis: the normalised posterior, and the chance of acceptance under it.
  std::vector<double> target;
  std::optional<double> acceptance_rate;
  /// Metropolis, up to 64 states: a_ij and p_ij, with rows as the current state.
  std::vector<std::vector<double>> acceptance_matrix;
  std::vector<std::vector<double>> transition_matrix;

  /// Takes a law, or any weights by state, one step on: p to pP. Empty if that costs too much.
  std::function<std::vector<double>(std::span<const double>)> step;
  std::vector<std::string> notes;
};

struct FiniteChainResult : Outcome {
  States states;
  std::optional<FiniteChainSample> empirical;
  FiniteChainExact exact;
  std::optional<Convergence> convergence;
};

}  // namespace tallywalk
