#include "host/kinds/mcmc/sampling/pilot/trajectories.hpp"

#include <algorithm>
#include <cmath>

namespace tallywalk {
namespace {

constexpr double target_acceptance = 0.8;
/// The leapfrog method is unstable on a standard normal from a step size of 2.
constexpr double largest_step_size = 1.3;
/// The mean integration time, in sds. A quarter of a period, pi/2, gives independent draws.
constexpr double time_an_sd = 1.8;
constexpr double most_leapfrog_steps = 1024;
constexpr int most_levels = 12;
constexpr std::uint64_t cycle_length = 1024;

/// Coordinate 0 or 1 of a sequence that fills the unit square evenly, built on the plastic number.
double evenly_spread(std::uint64_t number, int coordinate) {
  const double step = coordinate == 0 ? 0.7548776662466927 : 0.5698402909980532;
  return std::fmod(0.25 + step * static_cast<double>(number), 1.0);
}

}  // namespace

int TrajectoryTuner::level_of(std::uint64_t number, double least_weight) const {
  double total = 0;
  for (const Level& level : levels_) {
    total += std::max(level.weight, least_weight);
  }
  double left = total * evenly_spread(number, 0);
  int level = 0;
  for (; level + 1 < levels(); ++level) {
    left -= std::max(levels_[level].weight, least_weight);
    if (left < 0) {
      break;
    }
  }
  return level;
}

// Small steps are for narrow places, which need no more time than a standard normal does. The time
// varies, so that no period of the target can match it.
kernels::Trajectory TrajectoryTuner::trajectory(std::uint64_t number, int level) const {
  const double largest = std::scalbn(step_size_, -level);
  const double sd = std::max(std::scalbn(widest_sd_, -level), std::min(widest_sd_, 1.0));
  const double time = std::min(time_an_sd * sd * shortening_, most_leapfrog_steps / 1.5 * largest) *
                      (0.5 + evenly_spread(number, 1));
  const double steps = std::max(std::ceil(time / largest), 1.0);
  return {time / steps, static_cast<kernels::u32>(steps)};
}

kernels::Trajectory TrajectoryTuner::next_trial() {
  trial_level_ = level_of(trials_, 0.25);
  return trajectory(trials_++, trial_level_);
}

// A smaller step size does not help a trajectory that ends beyond an edge, but a shorter time does.
void TrajectoryTuner::learn(const Outcome& outcome) {
  levels_[trial_level_].trials += 1;
  levels_[trial_level_].divergences += outcome.diverged;
  const double gain = 2 / (1 + adaptations_ / 3.0);
  shortening_ = std::min(1.0, shortening_ * std::exp(gain * (0.5 - outcome.blocked)));
  if (trial_level_ == 0) {
    const double error = outcome.accepted - target_acceptance * (1 - outcome.blocked);
    step_size_ = std::min(largest_step_size, step_size_ * std::exp(gain * error));
    // Far from the target acceptance, the gain stays high.
    adaptations_ += error > -0.5 ? 1 : 0;
  }
}

// If a share q of the target needs a level, a weight of sqrt(q) makes the variance that sticking
// there adds the least. A target that needs several levels gets up to two more than were seen to be
// needed.
bool TrajectoryTuner::end_round(double widest_sd) {
  const std::size_t levels_before = levels_.size();
  std::size_t diverging = 0;
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    diverging = levels_[level].divergences > 0 ? level + 1 : diverging;
  }
  levels_.resize(
      std::min<std::size_t>(diverging + std::clamp<std::size_t>(diverging, 1, 3), most_levels));
  for (std::size_t level = 1; level < levels_.size(); ++level) {
    const Level& before = levels_[level - 1];
    levels_[level].weight =
        before.divergences > 0
            ? std::min(before.weight, 2 * std::sqrt(before.divergences / before.trials))
            : before.weight / 2;
  }
  // The first rounds have a metric and a step size that are far from final.
  const double memory = ++rounds_ <= 2 ? 0 : 1;
  for (Level& level : levels_) {
    level.trials *= memory;
    level.divergences *= memory;
  }
  const double measured = std::clamp(widest_sd, 0.5, 1e6);
  const double change = std::max(measured / widest_sd_, widest_sd_ / measured);
  widest_sd_ = rounds_ > 2 ? std::sqrt(measured * widest_sd_) : measured;
  adaptations_ = std::min(adaptations_, 3 * rounds_);
  return levels_.size() <= levels_before && change < 1.5;
}

std::vector<kernels::Trajectory> TrajectoryTuner::cycle() const {
  std::vector<kernels::Trajectory> entries;
  entries.reserve(cycle_length);
  for (std::uint64_t number = 0; number < cycle_length; ++number) {
    entries.push_back(trajectory(number, level_of(number, 0)));
  }
  return entries;
}

}  // namespace tallywalk
