// Maps the values of an unknown to scores that are close to standard normal under its prior.
#pragma once

#include <vector>

#include "host/kinds/fit/model/fit_model.hpp"
#include "host/numerics/transform.hpp"

namespace tallywalk {

/// A point in some coordinates, with the log of their derivative by the values.
struct Mapped {
  double coordinate = 0;
  double log_slope = 0;
};

/// The score is piecewise linear in the unconstrained value, between knots that come from
/// integrating the prior. So it serves any prior, and its inverse and its slope are exact.
class NormalScores {
 public:
  NormalScores(const FitModel& model, std::size_t unknown);

  Mapped score_of(double value) const;
  double value_at(double score) const;

 private:
  ConstrainingTransform transform_;
  /// The knots, in increasing order.
  std::vector<double> unconstrained_;
  std::vector<double> scores_;
};

}  // namespace tallywalk
