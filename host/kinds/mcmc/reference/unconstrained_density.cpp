#include "host/kinds/mcmc/reference/unconstrained_density.hpp"

#include <cmath>

#include "host/base/cancellation.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// In operations of the formula. It is about a second's work.
constexpr double operation_budget = 2e8;
/// Fewer evaluations than these, by the number of variables, never give a reference.
constexpr double fewest_evaluations[] = {0, 1500, 15'000};

[[noreturn]] void too_costly() {
  throw RunError("the quadrature would cost too much for this density");
}

double cost_of(const Formula& density) {
  double cost = 0;
  for (const Node& node : density.nodes()) {
    cost += node.per_row ? static_cast<double>(density.data()->rows()) : 1;
  }
  return cost;
}

}  // namespace

double ConstrainingTransform::value(double u) const {
  const auto [low, high] = bounds_;
  if (std::isinf(low) && std::isinf(high)) {
    return u;
  }
  const bool is_boxed = std::isfinite(low) && std::isfinite(high);
  const bool from_low = is_boxed ? u < 0 : std::isfinite(low);
  const double gap =
      is_boxed ? (high / 2 - low / 2) * (2 / (1 + std::exp(std::abs(u)))) : std::exp(u);
  const double end = from_low ? low : high;
  return gap > 0x1p-50 * std::abs(end) + 1e-300 ? end + (from_low ? gap : -gap) : NAN;
}

double ConstrainingTransform::log_slope(double u) const {
  if (std::isinf(bounds_.low) || std::isinf(bounds_.high)) {
    return std::isinf(bounds_.low) && std::isinf(bounds_.high) ? 0 : u;
  }
  return std::log(bounds_.high - bounds_.low) - std::abs(u) -
         2 * std::log1p(std::exp(-std::abs(u)));
}

double ConstrainingTransform::inverse(double x) const {
  const auto [low, high] = bounds_;
  if (std::isinf(high)) {
    return std::isinf(low) ? x : std::log(x - low);
  }
  return std::isinf(low) ? std::log(high - x) : std::log(x - low) - std::log(high - x);
}

UnconstrainedDensity::UnconstrainedDensity(const SamplerModel& model)
    : UnconstrainedDensity([&density = *model.density](const Pair& x) { return density(x); },
                           model.bounds, operation_budget / cost_of(*model.density)) {
  density_ = &*model.density;
}

UnconstrainedDensity::UnconstrainedDensity(std::function<double(const Pair&)> log_density,
                                           const std::vector<Bounds>& bounds, double evaluations)
    : log_density_(std::move(log_density)),
      size_(static_cast<int>(bounds.size())),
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

double UnconstrainedDensity::log_density(const Pair& u) {
  const Pair x = values(u);
  if (!std::isfinite(x[0]) || !std::isfinite(x[1])) {
    return NAN;
  }
  budget_ -= cost_;
  if (budget_ < next_check_) {
    next_check_ = budget_ - operation_budget / 100;
    check_cancellation();
  }
  if (budget_ < 0) {
    too_costly();
  }
  const double log_density =
      log_density_(x) + transforms_[0].log_slope(u[0]) + transforms_[1].log_slope(u[1]);
  return log_density < INFINITY ? log_density : NAN;
}

Pair Peak::at(const Pair& w) const {
  return {place[0] + w[0] * axes[0][0] + w[1] * axes[1][0],
          place[1] + w[0] * axes[0][1] + w[1] * axes[1][1]};
}

// The first axis always lies along the first variable.
Pair Peak::steps_to(const Pair& u) const {
  const double second = (u[1] - place[1]) / axes[1][1];
  return {(u[0] - place[0] - second * axes[1][0]) / axes[0][0], second};
}

}  // namespace tallywalk
