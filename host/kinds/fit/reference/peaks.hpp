// The peaks of a fit's likelihood and of its posterior.
#pragma once

#include <span>
#include <vector>

#include "host/kinds/fit/model/fit_model.hpp"
#include "host/kinds/fit/reference/likelihood.hpp"
#include "host/numerics/nelder_mead.hpp"

namespace tallywalk {

/// A normal law near the posterior.
struct PosteriorShape {
  std::vector<double> centre;
  /// Vectors whose outer products add up to the covariance.
  SquareMatrix axes;
};

/// Point `index` of a sequence whose coordinates evenly fill logistic laws of scale 2. Its steps
/// are the powers of the generalised golden ratio, and point 0 is the centre.
std::vector<double> spread_position(std::size_t index, std::size_t dimensions);

class FitPeaks {
 public:
  /// Searches the range of the priors. Throws an `InputError` that names a row if the model cannot
  /// produce the counts, and a `RunError` if the likelihood costs too much.
  explicit FitPeaks(const FitModel& model);

  MaximumLikelihood maximum_likelihood() const;
  PosteriorShape posterior_shape() const;
  /// By quadrature. Throws a `RunError` for more than two unknowns, or if that costs too much.
  TargetMoments posterior_moments() const;
  /// Up to a constant. Values whose likelihood is too costly count as impossible if the posterior
  /// fades before them, and are a `RunError` if it does not.
  double log_posterior(std::span<const double> values) const;
  /// Halves the distance from `values` to the peak until their likelihood is cheap.
  void ease(std::span<double> values) const;

 private:
  std::vector<Candidate> survey() const;
  double log_density(const std::vector<double>& position, double floor) const;
  Surface surface() const;
  std::vector<std::size_t> free_variables(MaximumLikelihood& found) const;
  bool fades_before(std::span<const double> values, double operations, double& cost) const;
  Likelihood where_it_matters(std::span<const double> values, double floor) const;

  const FitModel& model_;
  /// What one likelihood may usually cost.
  double operations_;
  /// Positions are on the priors' lines.
  Candidate peak_;
};

}  // namespace tallywalk
