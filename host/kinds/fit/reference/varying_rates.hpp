// What a fit needs of rates that depend on t.
#pragma once

#include <optional>
#include <vector>

#include "host/kinds/birth_death/model/process.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

/// An interval of time over which the rates are smooth.
struct TimeInterval {
  double from = 0;
  double to = 0;
  /// Whether the rates are constant over it.
  bool is_steady = false;
};

/// Cuts the time from 0 to `duration` at the jumps and kinks of the rates of the states from `low`
/// to `high`, and wherever those rates have changed much.
std::vector<TimeInterval> smooth_intervals(const Process& process, std::int64_t low,
                                           std::int64_t high, double duration, Budget& budget);

/// Returns constant linear rates that give the same transition probabilities over the `duration`
/// after `start`. There are such rates if the process is linear at all those times, and does not
/// have both births and immigration while its rates vary.
std::optional<LinearRates> equivalent_linear_rates(const Process& process, double start,
                                                   double duration, Budget& budget);

}  // namespace tallywalk
