// A short run on streams of its own, which finds what a plan lacks. It depends on the study alone,
// and not on its number of chains.
#pragma once

#include "host/kinds/mcmc/model/schedule.hpp"
#include "host/numerics/covariance.hpp"
#include "host/schedule/job.hpp"
#include "kernels/mcmc/cpu/launcher.hpp"

namespace tallywalk {

/// A list of values for each variable.
using Snapshots = std::vector<std::vector<double>>;

/// The chains of a pilot. They reject an undefined point, and leave it to the run to report one.
class PilotChains {
 public:
  explicit PilotChains(kernels::SamplerPlan plan);

  int size() const { return chains_; }
  int variables() const { return plan_.variables; }
  void set_step(const FactoredCovariance& step);
  /// Returns the share of the proposals that were accepted.
  double advance(std::uint64_t steps);
  /// Whether a Gibbs update has failed, after which the chains do not move.
  bool has_stopped() const { return has_stopped_; }
  /// Appends every chain's position.
  void record(Snapshots& snapshots);
  /// The log density that a quarter of the chains are above.
  double upper_log_density();
  /// Moves chains that lag far below the others to where those are.
  void gather_stragglers();

 private:
  kernels::SamplerPlan plan_;
  kernels::CpuMcmcLauncher launcher_{plan_};
  int chains_;
  std::uint64_t step_ = 0;
  bool has_stopped_ = false;
};

/// Adapts a normal step until its shape and acceptance settle. Leaves the last draws in
/// `snapshots`.
FactoredCovariance tune_step(PilotChains& chains, Snapshots& snapshots);

/// Completes the plan with its frames and any tuned step, whose covariance it returns.
SquareMatrix run_pilot(const SamplerModel& model, kernels::SamplerPlan& plan);

/// The most steps of so many chains that may run between two checks for cancellation.
std::uint64_t steps_between_checks(const kernels::SamplerPlan& plan, std::uint64_t chains);

}  // namespace tallywalk
