// Divides time into pieces over which bounds on the rates are close. Any division gives the right
// law; this one makes it quick to sample, and gives an invalid stretch of time a piece to itself.
#pragma once

#include <vector>

#include "host/kinds/birth_death/sampling/rate_ranges.hpp"

namespace tallywalk {

/// The properties of a study that decide how its time is divided.
struct BoundsGoal {
  /// The last observation time, or 1 if that is 0.
  double horizon = 1;
  /// The cost of a candidate between the bounds, where crossing into a new piece costs 1.
  double miss_cost = 1;

  /// Rates beyond this are too large for the step's float32.
  double highest_rate() const { return 1e37 / horizon; }
};

/// Returns the edges of the pieces, from 0 to the horizon, chosen from the rates at a few of
/// `states`.
std::vector<double> divide_time(const RateRanges& rates, StateRange states, const BoundsGoal& goal);

}  // namespace tallywalk
