// Chooses the step sizes and lengths of Hamiltonian trajectories.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/mcmc/step/moves.hpp"

namespace tallywalk {

/// Chains cycle through trajectories at several levels. Level j has 2^-j times the tuned step size,
/// and is used only as far as the level before it diverges. So a nearly normal target takes one
/// step size, and the neck of a funnel gets the small steps that it needs, with enough of them to
/// get out again.
class TrajectoryTuner {
 public:
  explicit TrajectoryTuner(double step_size) : step_size_(step_size) {}

  /// The shares of a pilot's chains that had each outcome in one step.
  struct Outcome {
    double accepted;
    double diverged;
    double blocked;
  };

  /// The trajectory for the pilot's next step. Rare levels get more than their share of trials.
  kernels::Trajectory next_trial();
  void learn(const Outcome& outcome);
  /// Ends a round of trials, in which the widest whitened direction had this sd. Returns whether
  /// the levels and the integration time have stayed about the same.
  bool end_round(double widest_sd);

  int levels() const { return static_cast<int>(levels_.size()); }
  /// The cycle for the counted chains.
  std::vector<kernels::Trajectory> cycle() const;

 private:
  struct Level {
    double weight = 1;
    double trials = 0;
    double divergences = 0;
  };

  /// The level of entry `number` of a cycle in which no level weighs less than `least_weight`.
  int level_of(std::uint64_t number, double least_weight) const;
  kernels::Trajectory trajectory(std::uint64_t number, int level) const;

  double step_size_;
  double widest_sd_ = 1;
  /// The factor by which trajectories are shortened, where they run into edges of the density.
  double shortening_ = 1;
  std::vector<Level> levels_ = {{}};
  std::uint64_t trials_ = 0;
  int trial_level_ = 0;
  int rounds_ = 0;
  /// The number of times that the step size has been adapted in this round.
  int adaptations_ = 0;
};

}  // namespace tallywalk
