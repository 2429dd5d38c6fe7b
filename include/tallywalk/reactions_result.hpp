// What is known of a reaction network after sampling it or solving it.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tallywalk/law.hpp"
#include "tallywalk/outcome.hpp"

namespace tallywalk {

/// A summary of one quantity at one time, or of an outcome. What is not known is NaN.
struct QuantitySummary {
  static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

  double mean = unknown;
  double variance = unknown;
  /// The share at 0.
  double extinct = unknown;
  /// These follow `quantile_levels`.
  std::array<double, quantile_levels.size()> quantiles = {unknown, unknown, unknown, unknown,
                                                          unknown};
};

struct SampledQuantity : QuantitySummary {
  double mean_se = unknown;
  /// The number of trajectories in which the quantity has a finite value.
  std::uint64_t count = 0;
  /// The range of those values, widened to whole bins.
  double lowest = unknown;
  double highest = unknown;
  /// It has no entries unless all values are whole numbers, and none is negative.
  Histogram distribution = {};
};

struct ExactQuantity : QuantitySummary {
  /// It has no entries unless the reference is the forward equation and the values are counts.
  Law distribution = {};
};

template <class Quantity>
struct PathOutcome : Quantity {
  std::string name = {};
  /// For `first`, the share of trajectories in which it happened. The rest refers to those.
  std::optional<double> share = {};
};

/// Every change of one trajectory.
struct ReactionPath {
  std::vector<double> times;
  /// `states[species][k]` holds from `times[k]` on. Defined quantities are left out.
  std::vector<std::vector<std::int64_t>> states;
};

/// Quantities are listed by species and then by time.
template <class Quantity>
struct ReactionSummary {
  /// The species, and then the defined quantities.
  std::vector<std::string> species;
  std::vector<double> times;
  std::vector<std::vector<Quantity>> quantities;
  std::vector<PathOutcome<Quantity>> outcomes;
};

struct ReactionSample : ReactionSummary<SampledQuantity> {
  std::uint64_t trajectories = 0;
  /// The share of the trajectories that met `given`, if the study has that condition.
  std::optional<double> given;
  std::vector<ReactionPath> paths;
};

struct ReactionExact : ReactionSummary<ExactQuantity> {
  /// "forward-equation" or "moments".
  std::string method;
  /// A bound on any time's total error in probability, or on the relative error of a moment.
  double error_bound = 0;
};

struct ReactionResult : Outcome {
  std::vector<std::string> species;
  std::vector<double> times;
  std::optional<ReactionSample> empirical;
  std::optional<ReactionExact> exact;
  /// The number of the run's own events that were replayed and tested against the rates.
  std::uint64_t checked_events = 0;
};

}  // namespace tallywalk
