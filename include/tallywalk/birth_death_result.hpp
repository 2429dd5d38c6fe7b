// What is known of a birth-death process after sampling it or solving it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tallywalk/law.hpp"
#include "tallywalk/outcome.hpp"

namespace tallywalk {

/// N(t) in brief. Every list follows `times`, and only the quantiles come from bins.
struct Population {
  std::vector<double> times;
  std::vector<double> mean;
  std::vector<double> variance;
  /// The share at 0.
  std::vector<double> extinct;
  /// By entry of `quantile_levels`, then by time.
  std::array<std::vector<double>, quantile_levels.size()> quantiles;
};

/// The share of trajectories that have reached one state of `stop_at`, by time.
struct Arrivals {
  std::int64_t state = 0;
  std::vector<double> cdf;
};

/// Every jump of one trajectory, after its start at time 0.
struct Path {
  std::vector<double> times;
  std::vector<std::int64_t> states;
};

struct BirthDeathSample : Population {
  std::uint64_t trajectories = 0;
  std::vector<double> mean_se;
  std::vector<Histogram> distribution;
  /// One entry for each state of `stop_at`.
  std::vector<Arrivals> ends;
  std::vector<Path> paths;
};

struct BirthDeathExact : Population {
  /// "closed-form" or "forward-equation".
  std::string method;
  /// A bound on any time's total error in p.
  double error_bound = 0;
  std::vector<Law> distribution;
  std::vector<std::string> notes;
};

struct BirthDeathResult : Outcome {
  std::vector<double> times;
  std::optional<BirthDeathSample> empirical;
  std::optional<BirthDeathExact> exact;
  /// A sentence on whether the population grows or dies out.
  std::string outlook;
};

}  // namespace tallywalk
