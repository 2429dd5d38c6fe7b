// Adapts the moves that tallywalk chooses to the target, on a pilot's chains.
#pragma once

#include "host/kinds/mcmc/model/sampler_model.hpp"
#include "host/kinds/mcmc/sampling/pilot/pilot_chains.hpp"

namespace tallywalk {

/// How an adaptation ended. The tuned move itself is left in the chains.
struct Adaptation {
  /// Whether the move's shape and the log density stopped changing.
  bool has_settled = false;
  /// A variable whose spread was still growing by orders of magnitude at the end, or -1.
  int spreading_variable = -1;
  /// Whether that variable has come near the end of the range of a double.
  bool has_overflowed = false;
  /// For each coordinate, about its sd when the others are held fixed.
  Eigen::VectorXd conditional_scales;
  /// The chains' `spreads` at the end of the search.
  Eigen::VectorXd settled_spreads;
  /// The covariance of a normal step.
  SquareMatrix proposal_covariance;
};

/// Follows the spread of each coordinate through the windows of an adaptation.
class SpreadHistory {
 public:
  /// Adds a window's scales, and returns false once they or the positions are too large to go on.
  bool add(const Eigen::VectorXd& scales, const Eigen::MatrixXd& positions);
  /// Fills in what the history shows of an adaptation that has not settled.
  void explain(Adaptation& adaptation) const;

 private:
  std::vector<Eigen::VectorXd> scales_;
  int overflowed_ = -1;
};

Adaptation adapt_hamiltonian(const SamplerModel& model, PilotChains& chains);
Adaptation adapt_random_walk(PilotChains& chains);

/// Homes in on the scale of a step in one variable, in leaps that grow until they overshoot and
/// then shrink.
struct ScaleSearch {
  double scale = 1;
  double leap = 1;
  int direction = 0;
  int turns = 0;

  bool is_settled() const { return turns >= 3 && leap <= 1; }
  void update(double acceptance);
};

/// Steers the acceptance of each Metropolis update of a Gibbs sweep.
class UpdateTuner {
 public:
  explicit UpdateTuner(PilotChains& chains);

  /// Finds each scale from far away. Chains that arrive early would shorten the steps of the rest,
  /// so every second sweep takes steps as long as the way to the farthest chain.
  void search();
  /// Adapts to the last `steps` sweeps.
  void adapt(std::uint64_t steps);

 private:
  /// The largest distance of a chain from the median, in the coordinate of an update.
  double farthest(int update);

  PilotChains& chains_;
  std::vector<ScaleSearch> searches_;
};

}  // namespace tallywalk
