// The few numbers that stand for a whole result in a sweep's summary and plots.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tallywalk/study.hpp"

namespace tallywalk {

/// One quantity as sampled and as computed.
struct Figure {
  static constexpr double absent = std::numeric_limits<double>::quiet_NaN();

  /// As in "mean". It gives the columns mean, mean_se and exact_mean.
  std::string name = {};
  double sampled = absent;
  double standard_error = absent;
  double exact = absent;
};

/// One point of a sweep in brief.
struct PointSummary {
  std::uint64_t index = 0;
  /// The first is the main one. All points of a sweep have the same names, but for failed points,
  /// which have none.
  std::vector<Figure> figures = {};
  /// Corrected for the number of points.
  std::optional<Verdict> verdict = {};
  std::optional<Convergence::Status> convergence = {};
  std::uint64_t work = 0;
  std::string error = {};
};

/// Those of a birth-death process are for its last time.
PointSummary point_summary(const Result& result);

}  // namespace tallywalk
