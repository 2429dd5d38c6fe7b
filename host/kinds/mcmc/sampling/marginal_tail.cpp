#include "host/kinds/mcmc/sampling/marginal_tail.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/kinds/mcmc/sampling/evaluate_points.hpp"

namespace tallywalk {
namespace {

/// The slice of the joint density in which one variable is fixed. Its integral is taken to be its
/// peak times its width along each other variable, which is right but for a constant factor if
/// slices differ only in their scales.
class DensitySlice {
 public:
  DensitySlice(const SamplerModel& model, const kernels::TargetDensity& density,
               const Posterior& sample, int fixed, double distance)
      : model_(model), density_(density), sample_(sample), fixed_(fixed) {
    // The others start where their regression on the fixed variable puts them.
    for (int k = 0; k < model.size(); ++k) {
      const double slope = sample.covariance[k][fixed] / sample.covariance[fixed][fixed];
      const double predicted = sample.mean[k] + slope * distance;
      point_.push_back(is_inside(k, predicted) ? predicted : sample.mean[k]);
    }
  }

  double log_integral() {
    constexpr int sweeps = 6;
    double log_widths = 0;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      log_widths = 0;
      for (int k = 0; k < model_.size(); ++k) {
        log_widths += k == fixed_ ? 0 : climb_along(k);
      }
    }
    return evaluate_points(density_, point_, 1).front() + log_widths;
  }

 private:
  /// A line has points on both sides, at distances that grow by a factor of sqrt(2).
  static constexpr int rungs = 63;

  bool is_inside(int k, double x) const {
    return model_.bounds[k].low < x && x < model_.bounds[k].high;
  }

  /// Moves variable k to the highest point on its line, and returns the logarithm of the line's
  /// integral over that height.
  double climb_along(int k) {
    std::vector<double> line = {point_[k]};
    for (int rung = 0; rung < 2 * rungs; ++rung) {
      const int halvings = rung / 2 - rungs / 2;
      const double offset = sample_.sd[k] * std::exp2(halvings / 2.0);
      if (const double x = point_[k] + (rung % 2 == 0 ? offset : -offset); is_inside(k, x)) {
        line.push_back(x);
      }
    }
    std::vector<double> points;
    for (const double x : point_) {
      points.insert(points.end(), line.size(), x);
    }
    std::ranges::copy(line, &points[k * line.size()]);
    std::vector<double> logs = evaluate_points(density_, points, line.size());
    std::ranges::replace_if(logs, [](double value) { return !std::isfinite(value); }, -HUGE_VAL);
    const auto highest = std::ranges::max_element(logs);
    double width = 0;
    for (std::size_t n = 1; n < line.size(); ++n) {
      width += std::exp(logs[n] - *highest) * std::abs(line[n] - point_[k]) * std::numbers::ln2 / 2;
    }
    point_[k] = line[highest - logs.begin()];
    return std::log(width);
  }

  const SamplerModel& model_;
  const kernels::TargetDensity& density_;
  const Posterior& sample_;
  int fixed_;
  std::vector<double> point_;
};

}  // namespace

double marginal_tail_index(const SamplerModel& model, const kernels::TargetDensity& density,
                           const Posterior& sample, int variable) {
  constexpr double near = 30;
  constexpr double far = 90;
  double least = INFINITY;
  for (const double end : {model.bounds[variable].low, model.bounds[variable].high}) {
    if (std::isinf(end)) {
      const auto log_marginal = [&](double sds) {
        const double distance = std::copysign(sds * sample.sd[variable], end);
        return DensitySlice(model, density, sample, variable, distance).log_integral();
      };
      const double inner = log_marginal(near);
      const double index = (inner - log_marginal(far)) / std::log(far / near) - 1;
      // A marginal that has all but vanished by then has no power tail, whatever its slope.
      const bool has_mass = inner > log_marginal(0) - 40;
      least = has_mass && index < least ? index : least;
    }
  }
  return least;
}

}  // namespace tallywalk
