#include "host/kinds/mcmc/reference/unconstrained_density.hpp"

#include <algorithm>
#include <cmath>

#include "host/base/cancellation.hpp"
#include "host/formula/log_space.hpp"
#include "host/schedule/shared_work.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// The budget in operations of the formula, which is about a second's work.
constexpr double operation_budget = 2e8;
/// Fewer evaluations than these, by the number of variables, never give a reference.
constexpr double fewest_evaluations[] = {0, 1500, 15'000};

[[noreturn]] void too_costly() {
  throw RunError("the quadrature would cost too much for this density");
}

/// Whether rounding leaves so few digits of the distance from a bound that a density cannot use x.
bool is_on_a_bound(double x, const Bounds& bounds) {
  return !(std::min(x - bounds.low, bounds.high - x) > 0x1p-50 * std::abs(x) + 1e-300);
}

}  // namespace

UnconstrainedDensity::UnconstrainedDensity(const SamplerModel& model)
    : UnconstrainedDensity(model.bounds, operation_budget / model.density->cost()) {
  log_density_ = [formula = tallywalk::unconstrained(*model.density, model.bounds)](const Pair& u) {
    return formula(u);
  };
}

UnconstrainedDensity::UnconstrainedDensity(std::function<double(const Pair&)> log_density,
                                           const std::vector<Bounds>& bounds, double evaluations)
    : UnconstrainedDensity(bounds, evaluations) {
  log_density_ = [of_values = std::move(log_density), maps = transforms_](const Pair& u) -> double {
    const Pair x = {maps[0].value(u[0]), maps[1].value(u[1])};
    if (is_on_a_bound(x[0], maps[0].bounds()) || is_on_a_bound(x[1], maps[1].bounds())) {
      return NAN;
    }
    return of_values(x) + maps[0].log_jacobian(u[0]) + maps[1].log_jacobian(u[1]);
  };
}

UnconstrainedDensity::UnconstrainedDensity(const std::vector<Bounds>& bounds, double evaluations)
    : size_(static_cast<int>(bounds.size())),
      cost_(operation_budget / evaluations),
      budget_(operation_budget),
      next_check_(budget_) {
  for (int k = 0; k < size_; ++k) {
    transforms_[k] = ConstrainingTransform(bounds[k]);
  }
  if (affordable() < fewest_evaluations[size_]) {
    too_costly();
  }
}

Pair UnconstrainedDensity::values(const Pair& u) const {
  return {transforms_[0].value(u[0]), transforms_[1].value(u[1])};
}

Pair UnconstrainedDensity::unconstrained(const Pair& x) const {
  return {transforms_[0].inverse(x[0]), transforms_[1].inverse(x[1])};
}

bool UnconstrainedDensity::pay_for(const Pair& u) {
  const Pair x = values(u);
  if (!std::isfinite(x[0]) || !std::isfinite(x[1])) {
    return false;
  }
  budget_ -= cost_;
  if (budget_ < next_check_) {
    next_check_ = budget_ - operation_budget / 100;
    check_cancellation();
  }
  if (budget_ < 0) {
    too_costly();
  }
  return true;
}

double UnconstrainedDensity::evaluate(const Pair& u) const {
  const double log_density = log_density_(u);
  return log_density < INFINITY ? log_density : NAN;
}

double UnconstrainedDensity::log_density(const Pair& u) {
  return pay_for(u) ? evaluate(u) : NAN;
}

std::vector<double> UnconstrainedDensity::log_densities(const std::vector<Pair>& points) {
  std::vector<double> logs(points.size());
  std::ranges::transform(points, logs.begin(), [&](const Pair& u) { return pay_for(u) ? 0 : NAN; });
  for_each_shared(points.size(), [&](std::size_t k) {
    if (k % 64 == 0) {
      check_cancellation();
    }
    logs[k] = std::isnan(logs[k]) ? NAN : evaluate(points[k]);
  });
  return logs;
}

Pair Peak::at(const Pair& w) const {
  return {position[0] + w[0] * axes[0][0] + w[1] * axes[1][0],
          position[1] + w[0] * axes[0][1] + w[1] * axes[1][1]};
}

double Peak::width(int k) const {
  return std::hypot(axes[0][k], axes[1][k]);
}

Pair Peak::steps_to(const Pair& u) const {
  const double second = (u[1] - position[1]) / axes[1][1];
  return {(u[0] - position[0] - second * axes[1][0]) / axes[0][0], second};
}

}  // namespace tallywalk
