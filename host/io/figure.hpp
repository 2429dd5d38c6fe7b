// The few numbers that stand for a whole result in a sweep's summary and plots.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tallywalk/outcome.hpp"

namespace tallywalk {

/// One quantity as sampled and as computed.
struct Figure {
  static constexpr double absent = std::numeric_limits<double>::quiet_NaN();

  /// The name "mean" gives the columns mean, mean_se and exact_mean.
  std::string name = {};
  double sampled = absent;
  double standard_error = absent;
  double exact = absent;

  /// Entry k of a list, or `absent` past its end.
  static double at(const std::vector<double>& values, std::size_t k) {
    return k < values.size() ? values[k] : absent;
  }
  static double last(const std::vector<double>& values) { return at(values, values.size() - 1); }
  /// `read(*source)`, or `absent` if there is no source.
  template <class Source, class Read>
  static double of(const std::optional<Source>& source, Read read) {
    return source ? static_cast<double>(read(*source)) : absent;
  }
};

/// What a sweep keeps in memory of one point.
struct PointSummary {
  std::uint64_t index = 0;
  /// The terminal shows the first figure. A point that failed has none.
  std::vector<Figure> figures = {};
  /// The verdict is corrected for the number of points.
  std::optional<Verdict> verdict = {};
  std::optional<Convergence::Status> convergence = {};
  bool is_unreliable = false;
  std::uint64_t work = 0;
  std::string error = {};
  std::vector<std::string> notes = {};
};

}  // namespace tallywalk
