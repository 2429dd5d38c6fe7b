// Runs one study at many values of its parameters.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tallywalk/inputs.hpp"
#include "tallywalk/study.hpp"

namespace tallywalk {

inline constexpr std::uint64_t max_sweep_points = 10'000'000;

/// The values of the swept parameters at each point.
class Sweep {
 public:
  /// A parameter's name, and its values.
  using Axis = std::pair<std::string, std::vector<double>>;

  /// Makes a sweep of every combination, with the last axis changing fastest.
  static Sweep grid(std::vector<Axis> axes);
  /// Makes a sweep in which point k has entry k of every column.
  static Sweep table(std::vector<Axis> columns);

  const std::vector<Axis>& axes() const { return axes_; }
  bool is_grid() const { return is_grid_; }
  std::uint64_t size() const { return size_; }
  /// A point's values, in the order of the axes.
  std::vector<double> values(std::uint64_t point) const;
  Parameters parameters(std::uint64_t point) const;
  /// A point as text, as in "lambda = 0.5, mu = 1".
  std::string describe(std::uint64_t point) const;

 private:
  Sweep(std::vector<Axis> axes, bool is_grid);

  std::vector<Axis> axes_;
  bool is_grid_;
  std::uint64_t size_;
};

/// One finished point.
struct PointResult {
  std::uint64_t index = 0;
  /// The values of the swept parameters.
  Parameters parameters = {};
  /// The result is absent if the point failed. Its verdict is corrected for the number of points.
  std::optional<Result> result = {};
  std::string error = {};
};

/// Gets points as they finish: in any order and on any thread, but one at a time. What it throws
/// ends the run.
using PointCallback = std::function<void(PointResult point)>;

/// A sweep as a whole. The verdict's false alarm rate holds for all points together.
struct SweepOutcome : Outcome {
  static constexpr std::size_t max_failures_listed = 10;

  std::uint64_t points = 0;
  std::uint64_t failed = 0;
  /// The errors of the first points that failed, each with its parameters.
  std::vector<std::string> failures;
};

/// A study at each point. Points have independent streams, although they share a seed.
struct SweepStudy {
  Sweep sweep;
  /// Makes the study at a point, and is called from several threads. Every study has the same kind
  /// and sample size.
  std::function<Study(const Parameters& swept)> study_at;
};

/// Runs every point, and keeps none. An `Error` at one point fails that point alone.
SweepOutcome run(const SweepStudy& study, const PointCallback& on_point,
                 const Options& options = {});
/// Computes the reference of every point, and samples none.
SweepOutcome exact(const SweepStudy& study, const PointCallback& on_point,
                   const Options& options = {});

struct SweepResult : SweepOutcome {
  /// The results are in the order of the points.
  std::vector<PointResult> results;
};

/// Runs every point, and keeps them all.
SweepResult run(const SweepStudy& study, const Options& options = {});

}  // namespace tallywalk
