// The prior of one unknown of a fit.
#pragma once

#include <string>

#include "host/formula/draw_statement.hpp"
#include "host/numerics/transform.hpp"

namespace tallywalk {

/// Besides its density, a prior maps the whole line onto its range, so that a search needs no
/// constraints and no units. A position of 0 gives a typical value.
class Prior {
 public:
  /// Reads a statement such as "x ~ normal(0, 1)", whose arguments may use the `parameters`.
  Prior(const std::string& statement, const Parameters& parameters);

  const std::string& name() const { return name_; }
  const Bounds& bounds() const { return transform_.bounds(); }
  bool has_power_tails() const {
    return distribution_ == Distribution::cauchy || distribution_ == Distribution::student_t ||
           distribution_ == Distribution::inverse_gamma;
  }
  /// The normalised log density.
  double log_density(double value) const;

  double value_at(double position) const { return transform_.value(centre_ + scale_ * position); }
  /// The derivative of `value_at`.
  double slope_at(double position) const {
    return scale_ * transform_.derivative(centre_ + scale_ * position);
  }
  /// The inverse of `value_at`.
  double position_of(double value) const { return (transform_.inverse(value) - centre_) / scale_; }

 private:
  std::string name_;
  std::string law_;
  Distribution distribution_;
  Arguments<double> arguments_;
  ConstrainingTransform transform_;
  /// The unconstrained value at position 0, and its change for each unit of position.
  double centre_;
  double scale_;
};

}  // namespace tallywalk
