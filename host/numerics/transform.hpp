// The transform that removes a variable's bounds, for code on the host.
#pragma once

#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// Maps any real u to an x within the bounds, as kernels/lanes/transform.inl does on lanes: x = u
/// with no bound, low + exp(u) or high - exp(u) with one, and a scaled logistic(u) with two.
class ConstrainingTransform {
 public:
  explicit ConstrainingTransform(Bounds bounds = {}) : bounds_(bounds) {}

  const Bounds& bounds() const { return bounds_; }
  /// The value x. Rounding puts it on a bound when u is far enough out.
  double value(double u) const;
  /// dx/du.
  double derivative(double u) const;
  /// log |dx/du|.
  double log_jacobian(double u) const;
  double log_jacobian_derivative(double u) const;
  /// The u that gives x. It is infinite on a bound, and NaN beyond one.
  double inverse(double x) const;

 private:
  Bounds bounds_;
};

}  // namespace tallywalk
