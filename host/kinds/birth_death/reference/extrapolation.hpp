// One step of the forward equation with rates that vary smoothly in time.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "host/kinds/birth_death/reference/rate_table.hpp"

namespace tallywalk {

struct Extrapolation {
  static constexpr int max_columns = 7;

  std::vector<double> p;
  int columns = 0;
  /// The distance between the last two estimates.
  double error = 0;
};

/// Runs the implicit midpoint rule with 2, 4, 6, ... substeps. Its error is a series in the square
/// of the substep, which is extrapolated to 0 until the error is under `tolerance`.
Extrapolation extrapolate(const std::function<RateTable(double)>& rates_at,
                          std::span<const double> p, double from, double to, double tolerance);

}  // namespace tallywalk
