// The chains of a pilot, which the host may inspect and change between steps.
#pragma once

#include <Eigen/Core>
#include <atomic>
#include <deque>

#include "host/schedule/shared_work.hpp"
#include "kernels/mcmc/cpu/launcher.hpp"

namespace tallywalk {

/// The key of the pilot's streams, given that of the run.
kernels::StreamKey pilot_key(kernels::StreamKey key);

/// These reject an undefined point, and leave it to others to report one.
class PilotChains {
 public:
  /// Chain k begins at the plan's start for group k.
  PilotChains(kernels::SamplerPlan plan, int count, SharedWork& workers);
  PilotChains(const PilotChains&) = delete;
  PilotChains& operator=(const PilotChains&) = delete;
  ~PilotChains() = default;

  int size() const { return count_; }
  int variables() const { return plan_.variables; }
  std::uint64_t steps_taken() const { return step_; }
  const kernels::SamplerPlan& plan() const { return plan_; }
  /// The move, whose tuning may be changed between calls of `advance`.
  template <class MovePlan>
  MovePlan& move() {
    return std::get<MovePlan>(plan_.move);
  }

  void advance(std::uint64_t steps);
  /// Whether a Gibbs update has failed, after which the chains do not move.
  bool has_stopped() const { return has_stopped_; }

  /// Returns `count` rows of the state from `first` on, with one row of the result for each chain.
  Eigen::MatrixXd read(int first, int count = 1);
  void write(int row, const Eigen::VectorXd& values);
  /// Returns a row of counts, and sets it to 0.
  Eigen::VectorXd take(int row);
  Eigen::VectorXd log_densities() { return read(kernels::StateRows{variables()}.log_density()); }

  /// Replaces each chain that is not among the `survivors` by a copy of one that is.
  void replace_others(const std::vector<int>& survivors);
  /// The chains whose log density is not far below that of the highest tenth.
  std::vector<int> leaders();
  /// The interquartile range of each coordinate over the chains.
  Eigen::VectorXd spreads();
  /// The chains' positions as the table `Segment::starts`.
  std::vector<double> as_starts();

 private:
  double& cell(int row, int chain);

  kernels::SamplerPlan plan_;
  int count_;
  SharedWork& workers_;
  /// Each runs a block of `block_size_` chains.
  std::deque<kernels::CpuMcmcLauncher> launchers_;
  int block_size_;
  std::uint64_t step_ = 0;
  std::atomic<bool> has_stopped_ = false;
};

/// The value that a share `level` of the values lie below.
double quantile_of(Eigen::VectorXd values, double level);

/// Subtracts each chain's own mean from draws that have a row for each snapshot and then chain.
Eigen::MatrixXd within_chains(Eigen::MatrixXd draws, Eigen::Index chains);

}  // namespace tallywalk
