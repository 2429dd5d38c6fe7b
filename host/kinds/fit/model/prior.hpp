// The prior of one unknown of a fit.
#pragma once

#include <string>

#include "host/formula/draw_statement.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk {

/// Besides its density, a prior maps the whole line onto its range, so that a search needs no
/// constraints and no units. A position of 0 gives a typical value.
class Prior {
 public:
  /// From a statement such as "x ~ normal(0, 1)", whose arguments may use the `parameters`.
  Prior(const std::string& statement, const Parameters& parameters);

  const std::string& name() const { return name_; }
  /// The text after the ~.
  const std::string& law() const { return law_; }
  const Bounds& bounds() const { return bounds_; }
  /// Up to a constant.
  double log_density(double value) const;

  double value_at(double position) const;
  /// The derivative of `value_at`.
  double slope_at(double position) const;

 private:
  bool set_range();

  std::string name_;
  std::string law_;
  Distribution distribution_;
  /// The distribution's arguments.
  double a_;
  double b_;
  Bounds bounds_;
  /// The value at position 0, for a prior on the positive numbers.
  double typical_ = 1;
};

}  // namespace tallywalk
