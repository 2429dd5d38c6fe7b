// What is known of a target on real variables after sampling it or solving it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tallywalk/diagnostics.hpp"
#include "tallywalk/inputs.hpp"
#include "tallywalk/outcome.hpp"

namespace tallywalk {

/// Autocorrelations run from lag 0 to this one.
inline constexpr int max_lag = 16;

/// Lists follow the variables, and NaN stands for undefined.
struct JointMoments {
  std::vector<double> mean;
  /// A sample of over 100 variables has none.
  SquareMatrix covariance;
  /// The list for each variable runs over the lags. A reference by quadrature has none.
  std::vector<std::vector<double>> autocorrelation;
};

/// Bin k lies between edges k and k + 1. The bins widen towards the tails.
struct RealHistogram {
  std::vector<double> edges;
  std::vector<std::uint64_t> counts;
};

/// Averages over one group of chains. Groups are independent, so their spread gives errors.
struct GroupAverages {
  std::uint64_t chains = 0;
  /// The averages of d_k, d_k^2 and d_k d_(k+1), where d_k is variable k less its mean over all
  /// chains.
  std::vector<double> deviation;
  std::vector<double> square;
  std::vector<double> product;
};

/// The counted steps of all chains.
struct Posterior : JointMoments {
  std::vector<double> sd;
  std::vector<std::string> variables;
  /// The steps that each chain took before it counted any, and those that it counted.
  std::uint64_t warmup = 0;
  std::uint64_t steps = 0;
  std::vector<double> mean_se;
  /// The number of independent draws that would give the same `mean_se`.
  std::vector<double> ess;
  /// There is a list for each of the `quantile_levels`. They are interpolated within narrow bins.
  std::array<std::vector<double>, quantile_levels.size()> quantiles;
  std::vector<RealHistogram> histograms;
  double acceptance_rate = 1;
  /// The share of Hamiltonian steps that diverged, and their mean number of leapfrog steps.
  double divergences = 0;
  double leapfrog_steps = 0;
  /// The covariance of a tuned normal step, in unconstrained coordinates.
  SquareMatrix proposal_covariance;
  std::vector<GroupAverages> groups;
  /// The kept chains, at every `thin`-th counted step.
  Draws draws;
  std::uint64_t thin = 1;
  Diagnostics diagnostics;
  Convergence convergence;
  std::vector<std::string> notes;
};

struct TargetMoments : JointMoments {
  /// "closed-form" or "quadrature".
  std::string method;
  /// An estimate of the error in any mean or covariance, in units of the standard deviations.
  double error_bound = 0;
  /// Whether fourth moments are finite, without which a variance cannot be tested.
  bool light_tails = true;
};

/// An unknown or a definition that has one element for each value of a column of the data.
struct IndexedVariable {
  std::string name;
  std::string column;
  /// The position of its first element among the result's variables. The others follow it.
  std::size_t first = 0;
  /// The column's values, in order of first appearance.
  std::vector<std::string> labels;
};

struct SamplerResult : Outcome {
  std::vector<std::string> variables;
  std::vector<IndexedVariable> indexed;
  std::optional<Posterior> empirical;
  std::optional<TargetMoments> exact;
};

}  // namespace tallywalk
