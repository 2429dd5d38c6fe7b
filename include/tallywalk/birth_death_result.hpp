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

/// What bounds the chance that a sample's moments stray from the exact ones.
struct Envelope {
  /// N(t) lies outside these with a chance under the error bound.
  double low = 0;
  double high = 0;
  /// The mean of (N(t) - M(t))^4.
  double fourth_moment = 0;
};

/// Asks for P(N(time) = to | N(0) = from).
struct Transition {
  std::int64_t from = 0;
  std::int64_t to = 0;
  double time = 0;
};

struct TransitionProbability : Transition {
  /// 0 where it underflows, which `log_p` does not.
  double p = 0;
  double log_p = 0;
};

/// The time of arriving somewhere. A number that is undefined, or out of reach, is NaN.
struct PassageTime {
  /// The chance of ever arriving.
  double probability = 0;
  /// Given arrival.
  double mean = 0;
  double log_mean = 0;
  /// The chance of having arrived, by time.
  std::vector<double> cdf;
};

struct PassageEnd : PassageTime {
  std::int64_t state = 0;
};

/// Arrival at any state of `stop_at`, and at each of them.
struct FirstPassage : PassageTime {
  std::vector<PassageEnd> ends;
};

struct BirthDeathExact : Population {
  /// "closed-form" or "forward-equation".
  std::string method;
  /// A bound on any time's total error in p. It is an estimate for rates that depend on t.
  double error_bound = 0;
  /// A law that is too wide to compute has no entries, and its quantiles are NaN.
  std::vector<Law> distribution;
  std::vector<Envelope> envelope;
  std::vector<TransitionProbability> transitions;
  std::optional<FirstPassage> first_passage;
  /// The limit of the law from this start, and the limit given survival. A note says why one that
  /// was asked for is absent.
  std::optional<Law> stationary;
  std::optional<Law> quasi_stationary;
  /// The total variation from `stationary`, by time.
  std::vector<double> distance;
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
