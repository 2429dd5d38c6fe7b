// Markov chains on a finite set, given by their matrix or by the Metropolis-Hastings rule.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "tallywalk/finite_chain_result.hpp"
#include "tallywalk/inputs.hpp"
#include "tallywalk/options.hpp"
#include "tallywalk/transition_matrix.hpp"

namespace tallywalk {

/// A chain that is given by its transition matrix, or by observations from which that is estimated.
struct MarkovChain {
  TransitionMatrix matrix = {};
  /// These are used if the matrix has no labels. The default is 1, 2, ...
  States states = {};
  /// In place of a matrix, this is the table for `estimate_chain`.
  std::shared_ptr<const DataTable> sequences = {};
};

/// The states are all integers from `first` on. They are followed until the rest have negligible
/// mass.
struct IntegersFrom {
  std::int64_t first = 0;
};

/// A quantity is given as a formula in theta, or as a list with one number for each state.
using ByState = std::variant<std::string, std::vector<double>>;

/// Proposes uniformly among the other states up to `width` places away. A proposal past an end is
/// rejected.
struct Neighbours {
  std::uint64_t width = 1;
};

/// Proposes any state with equal chance, the current one too.
struct AnyState {};

using DiscreteProposal = std::variant<Neighbours, AnyState, TransitionMatrix>;

/// From i, proposes j with probability h_ij, and accepts with min(1, pi_j h_ji / (pi_i h_ij)).
struct DiscreteMetropolis {
  /// The default is the labels of the proposal's matrix, or 1, 2, ... for each entry of a list.
  std::variant<States, IntegersFrom> states = {};
  /// pi is proportional to prior * exp(log_likelihood).
  ByState prior = "1";
  ByState log_likelihood = "0";
  /// These weights stand for the product of the prior and the likelihood.
  std::vector<double> target = {};
  DiscreteProposal proposal = Neighbours{};
  Parameters parameters = {};
  std::shared_ptr<const DataTable> data = {};
};

using FiniteChain = std::variant<MarkovChain, DiscreteMetropolis>;

/// Chains start in the first state of a Markov chain, or the most probable one of a target.
struct DefaultStart {};

/// Each chain draws its start from the stationary law, or from the target.
struct StationaryStart {};

/// Each chain draws its start with these weights, one for each state.
struct StartWeights {
  std::vector<double> weights;
};

/// A number or a string is a state's label.
using ChainStart = std::variant<DefaultStart, double, std::string, StartWeights, StationaryStart>;

/// `table` draws each step from a table of p_ij. `propose` proposes and then accepts, and needs
/// `Neighbours` or `AnyState`. `automatic` picks from the model alone.
enum class ChainMethod { automatic, table, propose };

/// A state is named by its number or its name.
using StateLabel = std::variant<double, std::string>;

/// An ensemble says how many chains to run, from where, and for how long.
struct ChainEnsemble {
  ChainStart initial = {};
  std::uint64_t chains = 0;
  /// The `warmup` steps come first and are not counted. `steps` defaults to the last of the
  /// `times`.
  std::uint64_t warmup = 0;
  std::uint64_t steps = 0;
  std::uint64_t seed = 0;
  ChainMethod method = ChainMethod::automatic;
  /// The law is recorded after these increasing numbers of steps, which include the warm-up.
  std::vector<std::uint64_t> times = {};
  /// A chain stays where it first reaches one of these states.
  std::vector<StateLabel> stop_at = {};
};

struct FiniteChainStudy {
  FiniteChain model;
  ChainEnsemble ensemble;
};

/// Reads a CSV file with the column state, and optionally series and time.
DataTable read_sequences(const std::filesystem::path& path);

/// Estimates a chain from such a table. Its states are those given, or else those observed.
ChainEstimate estimate_chain(const DataTable& sequences, const States& states = {});

/// Returns the states that the lists of `simulate` and `solve` follow.
States states_of(const FiniteChain& model, const ChainEnsemble& ensemble = {});

/// Samples the chains.
FiniteChainSample simulate(const FiniteChain& model, const ChainEnsemble& ensemble,
                           const Options& options = {});

/// Computes the exact reference. With no `steps`, it leaves out `occupancy` and `final`.
FiniteChainExact solve(const FiniteChain& model, const ChainEnsemble& ensemble = {});

/// Tests whether the sampler followed its own law: at the `times`, at the end, and in the visits.
Verdict compare(const FiniteChainSample& sample, const FiniteChainExact& exact);

/// States whether that law had reached the target when the warm-up ended.
Convergence assess_convergence(const FiniteChainSample& sample, const FiniteChainExact& exact);

}  // namespace tallywalk
