#include "host/numerics/transform.hpp"

#include <cmath>

#include "kernels/random/one_lane.hpp"

namespace tallywalk {

using Real = kernels::Lane<double>;

double ConstrainingTransform::value(double u) const {
  return kernels::one_lane::constrain<Real>(u, bounds_.low, bounds_.high).value;
}

double ConstrainingTransform::derivative(double u) const {
  return kernels::one_lane::constrain_derivative<Real>(u, bounds_.low, bounds_.high).value;
}

double ConstrainingTransform::log_jacobian(double u) const {
  return kernels::one_lane::log_jacobian<Real>(u, bounds_.low, bounds_.high).value;
}

double ConstrainingTransform::log_jacobian_derivative(double u) const {
  return kernels::one_lane::log_jacobian_derivative<Real>(u, bounds_.low, bounds_.high).value;
}

double ConstrainingTransform::inverse(double x) const {
  const auto [low, high] = bounds_;
  if (std::isinf(high)) {
    return std::isinf(low) ? x : std::log(x - low);
  }
  return std::isinf(low) ? std::log(high - x) : std::log(x - low) - std::log(high - x);
}

}  // namespace tallywalk
