// The pilot of a fit: sequential Monte Carlo from the priors to the posterior.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "host/kinds/fit/sampling/mixture.hpp"

namespace tallywalk {

/// A log likelihood with the operations that it cost.
struct CostedLog {
  double log = 0;
  double cost = 0;
};

/// Returns the log likelihood of some values, or minus infinity if that is at most `floor`.
using LogLikelihood = std::function<CostedLog(std::span<const double> values, double floor)>;

struct TemperedSample {
  /// Equally weighted draws from the posterior.
  std::vector<std::vector<double>> particles;
  Mixture proposal;
  /// The log of the likelihood's mean under the priors.
  double log_evidence;
  /// The mean operations of a likelihood, in the last stage.
  double cost;
  /// The least estimate at any particle, if the estimate is far cheaper than the likelihood.
  std::optional<double> least_estimate = {};
};

/// Tempers from the priors to the posterior of the `estimate`, which is cheap even far in the
/// tails, and from there to that of the `exact` likelihood. The result does not depend on how
/// threads share the work, and refers to `coordinates`.
TemperedSample temper(const FitModel& model, const Coordinates& coordinates,
                      const LogLikelihood& estimate, const LogLikelihood& exact,
                      kernels::StreamKey key);

}  // namespace tallywalk
