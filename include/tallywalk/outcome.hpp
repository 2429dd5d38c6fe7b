// The parts that results of every kind share.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tallywalk {

/// The version of the layout of stored results.
inline constexpr int result_format = 1;
/// A release that changes the counts of any sampler raises this number. Each sampler's own version
/// is the value that it had when that sampler last changed.
inline constexpr int sampler_version = 2;

/// The levels at which quantiles are reported.
inline constexpr std::array<double, 5> quantile_levels = {0.025, 0.25, 0.5, 0.75, 0.975};

/// Whether the samples follow the exact reference.
struct Verdict {
  enum class Status { agrees, disagrees, unchecked };
  /// A right sampler disagrees at most this often.
  static constexpr double level = 1e-3;

  Status status = Status::unchecked;
  /// Corrected for all times and variables. Absent when unchecked.
  std::optional<double> p_value = {};
  /// Why nothing was checked, or which test disagreed.
  std::string reason = {};
  /// For a reaction network, "reference", or "paths" where there is no exact answer.
  std::string method = {};
};

/// Whether a chain's law has reached its target.
struct Convergence {
  enum class Status { proved, plausible, failed };

  Status status = Status::plausible;
  /// The exact total variation from the target after warm-up, where it is known.
  std::optional<double> distance = {};
  std::string reason = {};
};

/// How a run went. No other part of a result depends on hardware or timing.
struct RunInfo {
  std::string backend;
  std::string device;
  int threads = 1;
  std::string method;
  double seconds = 0;
  /// All events, or all steps with warm-up.
  std::uint64_t work = 0;
  /// The version of the sampler, or of an older one whose stored counts the result includes. The
  /// same seed gives the same counts as long as this stays the same.
  int sampler_version = 1;
  /// Says why a GPU of the machine was not used. It is usually empty.
  std::string note = {};
};

/// A small table of numbers. Every form of a result shows it: JSON, CSV, the summary and the page.
struct ResultTable {
  std::string name;
  std::vector<std::string> columns;
  std::vector<std::vector<double>> rows = {};
};

/// The base of every result. A reference alone has no verdict and no run.
struct Outcome {
  std::vector<std::string> notes;
  std::optional<Verdict> verdict;
  std::optional<RunInfo> run;
  /// Whether chains whose moves tallywalk chose failed to converge, so that the numbers must not be
  /// used.
  bool is_unreliable = false;
  /// The outputs that have no field of their own in the result of the kind.
  std::vector<ResultTable> tables = {};
};

}  // namespace tallywalk
