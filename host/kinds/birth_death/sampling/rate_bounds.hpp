// The thinning step's table of bounds, which grows by bands of states as trajectories reach them.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "host/kinds/birth_death/sampling/time_pieces.hpp"
#include "kernels/birth_death/step/parameters.hpp"

namespace tallywalk {

/// The bounds of consecutive bands. What a band holds depends only on the study, so the order in
/// which they were added changes no trajectory.
class BoundsTable {
 public:
  explicit BoundsTable(double time_unit) : time_unit_(time_unit) {}

  /// Adds the bands that rounds from `states` can reach. Stays within `reach`, the states that a
  /// trajectory can be in and still move.
  void cover(StateRange states, const RateRanges& rates, StateRange reach, const BoundsGoal& goal);
  kernels::BoundsView view() const;

 private:
  void add_band(int band, const RateRanges& rates, StateRange reach, const BoundsGoal& goal);
  void link(int from_band, int to_band);

  double time_unit_;
  int lowest_band_ = 0;
  int highest_band_ = -1;
  std::vector<kernels::FloatPair> bounds_;
  std::vector<double> ends_;
  std::vector<int> links_;
  std::array<int, kernels::band_count> first_pieces_{};
};

/// The table that a study's workers share. It refers to the process.
class RateBounds {
 public:
  RateBounds(const Process& process, StateRange starts, const BoundsGoal& goal);

  /// Returns a table that covers the starts and `state`, and has every earlier one's pieces as they
  /// were. Any thread may call this.
  std::shared_ptr<const BoundsTable> covering(std::int64_t state) const;

 private:
  RateRanges rates_;
  StateRange reach_;
  BoundsGoal goal_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const BoundsTable> table_;
};

}  // namespace tallywalk
