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
  /// Returns the label of a state as text.
  std::string label(std::size_t index) const;
};

/// The moments and quantiles of theta under some law. They are empty where the states are names.
struct ThetaSummary {
  std::optional<double> mean;
  std::optional<double> sd;
  /// There is one for each of the `quantile_levels`.
  std::vector<double> quantiles;
};

/// The sampled arrivals at the states of `stop_at`, up to the last step.
struct SampledPassage {
  double share = 0;
  /// This is the mean step of arrival of the chains that arrived. A warm-up hides it.
  std::optional<double> mean;
};

/// The counts of a run. The mean and quantiles are those of the visits.
struct FiniteChainSample : ThetaSummary {
  std::uint64_t chains = 0;
  std::uint64_t steps = 0;
  /// These are the visits to each state, one after each counted step.
  std::vector<std::uint64_t> counts;
  /// These count the chains in each state when the warm-up ended, and after the last step.
  std::vector<std::uint64_t> after_warmup;
  std::vector<std::uint64_t> final;
  /// The standard error comes from the spread between chains, so it needs two of them.
  std::optional<double> mean_se;
  /// For Metropolis chains, this is the share of counted steps whose proposal was accepted.
  std::optional<double> acceptance_rate;
  /// For each of the `times`, this counts the chains in each state.
  std::vector<std::vector<std::uint64_t>> at_times;
  std::optional<SampledPassage> first_passage;
};

/// A communicating class is a largest set of states that can all reach each other.
struct CommunicatingClass {
  /// These are indices into the list of all states, in increasing order.
  std::vector<std::uint32_t> states;
  /// A recurrent class is never left. The other fields apply only to such a class.
  bool recurrent = false;
  std::uint32_t period = 0;
  /// The stationary law has one entry for each of `states`.
  std::vector<double> stationary;
  /// This is the chance of ending in the class.
  std::optional<double> absorption;
};

/// The total variation from the target (Metropolis) or from `limit`, at some steps.
struct DistanceByStep {
  std::vector<std::uint64_t> step;
  std::vector<double> value;
};

/// The first passage to the states of `stop_at`, with no limit on the steps. A mean is the number
/// of steps given arrival, and is NaN where arrival is impossible.
struct ChainPassage {
  double probability = 0;
  double mean = 0;
  std::vector<double> probability_by_start = {};
  std::vector<double> mean_by_start = {};
};

/// A transition matrix that was estimated from observed states.
struct ChainEstimate {
  struct Entry {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    std::uint64_t count = 0;
    /// This is the count's share of all steps from its state, with its binomial standard error.
    double p = 0;
    double se = 0;
  };

  States states;
  /// The entries other than 0 are listed row by row. A state from which no step was observed is
  /// absorbing: its one entry has a count of 0, and NaN for `se`.
  std::vector<Entry> entries;
  std::vector<std::string> notes;
};

/// The exact reference. What is undefined, or would cost too much, is empty and has a note. The
/// mean and quantiles are those of `limit`.
struct FiniteChainExact : ThetaSummary {
  /// These are the expected shares of the sample's `counts`, `final` and `at_times`, with a bound
  /// on the total error of each law. For an infinite set it includes the mass of the states left
  /// out.
  std::vector<double> occupancy;
  std::vector<double> final;
  std::vector<std::vector<double>> at_times;
  double error_bound = 0;
  /// The limit is the long-run share of time in each state, from this start.
  std::vector<double> limit;
  DistanceByStep distance;
  /// This is absent if the law after the warm-up is not known, and nothing else rules convergence
  /// out.
  std::optional<Convergence> convergence;

  std::vector<CommunicatingClass> classes;
  /// Absorption is the first entry into a recurrent class.
  std::optional<double> mean_steps_to_absorption;
  std::optional<ChainPassage> first_passage;
  std::optional<bool> reversible;
  /// The residuals are the largest |pi_i p_ij - pi_j p_ji|, and the largest |(pi P)_j - pi_j|.
  std::optional<double> balance_residual;
  std::optional<double> global_balance_residual;

  /// After this many steps, every start is within 1/4 of the stationary law, in total variation.
  std::optional<std::uint64_t> mixing_time;
  /// The gap is 1 less the second largest eigenvalue.
  std::optional<double> spectral_gap;
  /// The integrated autocorrelation time is 1 plus twice the sum of theta's autocorrelations. The
  /// effective sample size is all counted steps divided by that.
  std::optional<double> autocorrelation_time;
  std::optional<double> effective_sample_size;

  /// Metropolis chains have the normalised posterior, and the chance of acceptance under it.
  std::vector<double> target;
  std::optional<double> acceptance_rate;
  /// Up to 64 states they also have a_ij and p_ij, with rows as the current state.
  std::vector<std::vector<double>> acceptance_matrix;
  std::vector<std::vector<double>> transition_matrix;

  /// Takes a law, or any weights, one step on from p to pP. It gives nothing if that costs too
  /// much.
  std::function<std::vector<double>(std::span<const double>)> step;
  std::vector<std::string> notes;
};

struct FiniteChainResult : Outcome {
  States states;
  std::optional<FiniteChainSample> empirical;
  FiniteChainExact exact;
  std::optional<Convergence> convergence;
  std::vector<std::uint64_t> times = {};
  /// These are the indices of the states of `stop_at`, in increasing order.
  std::vector<std::uint32_t> stop_states = {};
  std::optional<ChainEstimate> estimate = {};
};

}  // namespace tallywalk
