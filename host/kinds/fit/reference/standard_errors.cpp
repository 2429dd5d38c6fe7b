// The information is measured by central differences in the unknowns' own units, along steps that
// are fitted to the likelihood. It counts as singular if no steps make it well conditioned, which
// is a test without a scale.
#include "host/kinds/fit/reference/standard_errors.hpp"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <cmath>
#include <limits>
#include <optional>

#include "host/kinds/fit/reference/search.hpp"
#include "host/numerics/eigen.hpp"

namespace tallywalk {
namespace {

constexpr double any_value = -std::numeric_limits<double>::infinity();
/// A step is fitted to lower the log likelihood this much on both sides together, which is well
/// above its noise and well inside its parabola.
constexpr double wanted_fall = 2e-3;
/// A change of the log likelihood that is under this is taken for none.
constexpr double level_change = 1e-6;

class Information {
 public:
  Information(const FitModel& model, const Surface& log_likelihood, const Candidate& peak)
      : model_(model),
        log_likelihood_(log_likelihood),
        peak_(peak),
        centre_(to_eigen(model.values_at(peak.position))) {}

  /// Returns the covariance of the `free` unknowns, or nothing if the information is singular.
  std::optional<Eigen::MatrixXd> inverse(const std::vector<std::size_t>& free) const {
    Eigen::MatrixXd steps = Eigen::MatrixXd::Zero(centre_.size(), std::ssize(free));
    for (Eigen::Index k = 0; k < steps.cols(); ++k) {
      steps(static_cast<Eigen::Index>(free[k]), k) = first_step(free[k]);
    }
    // Differences along the coordinates lose a narrow ridge to cancellation, so each round takes
    // them along the principal axes that the one before found.
    for (int round = 0; round < 4 && !free.empty(); ++round) {
      Eigen::VectorXd falls(steps.cols());
      for (Eigen::Index k = 0; k < steps.cols(); ++k) {
        steps.col(k) = fitted(steps.col(k));
        falls[k] = fall(steps.col(k));
      }
      if (!(falls.minCoeff() > level_change) || !falls.allFinite()) {
        return std::nullopt;
      }
      // Richardson's combination removes the quartic term, which is all that a curved ridge has.
      const Eigen::MatrixXd measured = (16 * differences(steps / 2) - differences(steps)) / 3;
      const Eigen::VectorXd units = falls.cwiseSqrt().cwiseInverse();
      const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> principal(units.asDiagonal() * measured *
                                                                     units.asDiagonal());
      steps = steps * units.asDiagonal() * principal.eigenvectors();
      if (principal.eigenvalues()[0] > (round < 3 ? 0.5 : 0.1)) {
        return steps * principal.eigenvalues().cwiseInverse().asDiagonal() * steps.transpose();
      }
      steps *= std::sqrt(wanted_fall);
    }
    return free.empty() ? std::optional(Eigen::MatrixXd(steps * steps.transpose())) : std::nullopt;
  }

  /// Returns whether the other unknowns can make up for a step of unknown k away from its end.
  bool is_level_along(std::size_t k, double inwards) const {
    const Prior& prior = model_.priors[k];
    Candidate moved = peak_;
    for (int step = 0; step < 200 && moved.log_density > peak_.log_density - 0.01; ++step) {
      moved.position[k] += inwards * (0.25 + std::abs(moved.position[k]) / 16);
      moved.log_density = log_likelihood_(moved.position, any_value);
    }
    const double fixed = moved.position[k];
    const Surface profile = [&](std::vector<double> position, double floor) {
      position[k] = fixed;
      return log_likelihood_(position, floor);
    };
    return prior.value_at(fixed) != centre_[static_cast<Eigen::Index>(k)] &&
           polished(profile, moved, 1e-8).log_density > peak_.log_density - level_change;
  }

 private:
  double at(const Eigen::VectorXd& values) const {
    std::vector<double> position(values.size());
    std::ranges::transform(model_.priors, values, position.begin(), &Prior::position_of);
    return log_likelihood_(position, any_value);
  }

  double fall(const Eigen::VectorXd& step) const {
    return 2 * peak_.log_density - at(centre_ + step) - at(centre_ - step);
  }

  /// Returns minus the Hessian in units of the steps.
  Eigen::MatrixXd differences(const Eigen::MatrixXd& steps) const {
    Eigen::MatrixXd falls(steps.cols(), steps.cols());
    for (Eigen::Index k = 0; k < steps.cols(); ++k) {
      falls(k, k) = fall(steps.col(k));
      for (Eigen::Index l = 0; l < k; ++l) {
        const double sum = fall((steps.col(k) + steps.col(l)) / 2);
        falls(k, l) = falls(l, k) = sum - fall((steps.col(k) - steps.col(l)) / 2);
      }
    }
    return falls.unaryExpr([](double value) { return std::isfinite(value) ? value : 0; });
  }

  double first_step(std::size_t k) const {
    return 1e-3 * model_.priors[k].slope_at(peak_.position[k]);
  }

  /// Returns the most that a step may be multiplied by, so that it stays well inside the range.
  double room_for(const Eigen::VectorXd& step) const {
    double room = std::numeric_limits<double>::infinity();
    for (Eigen::Index k = 0; k < step.size(); ++k) {
      const auto [low, high] = model_.priors[k].bounds();
      const double reach = std::min({(centre_[k] - low) / 2, (high - centre_[k]) / 2,
                                     1e3 * (std::abs(centre_[k]) + 1e3 * first_step(k))});
      room = std::min(room, reach / std::abs(step[k]));
    }
    return room;
  }

  Eigen::VectorXd fitted(Eigen::VectorXd step) const {
    step *= std::min(1.0, room_for(step));
    for (int trial = 0; trial < 40; ++trial) {
      const double ratio = wanted_fall / std::max(fall(step), 0.0);
      const double factor = std::min(std::clamp(std::pow(ratio, 0.35), 0.1, 30.0), room_for(step));
      if (!(std::abs(std::log(factor)) > 0.2)) {
        break;
      }
      step *= factor;
    }
    return step;
  }

  const FitModel& model_;
  const Surface& log_likelihood_;
  const Candidate& peak_;
  Eigen::VectorXd centre_;
};

/// Returns -1 or 1 if the likelihood is highest at the low or the high end of the range of unknown
/// k, or where the rates stop being valid, and otherwise 0.
int side_of_end(const Surface& log_likelihood, const Candidate& peak, std::size_t k,
                const Prior& prior, double& estimate) {
  const auto moved = [&](double distance) {
    std::vector<double> position = peak.position;
    position[k] += distance;
    return log_likelihood(position, any_value);
  };
  const double value = prior.value_at(peak.position[k]);
  const int side = value - prior.bounds().low < prior.bounds().high - value ? -1 : 1;
  const double end = side < 0 ? prior.bounds().low : prior.bounds().high;
  if (std::isfinite(end) && moved(prior.position_of(std::lerp(end, value, 0.01)) -
                                  peak.position[k]) > peak.log_density - level_change) {
    estimate = end;
    return side;
  }
  estimate = value == end ? end : estimate;
  return value == end ? side : moved(1e-7) == any_value ? 1 : moved(-1e-7) == any_value ? -1 : 0;
}

}  // namespace

MaximumLikelihood with_standard_errors(const FitModel& model, const Surface& log_likelihood,
                                       const Candidate& peak) {
  const std::size_t count = model.priors.size();
  MaximumLikelihood found{.estimate = model.values_at(peak.position),
                          .se = std::vector<double>(count, NAN),
                          .covariance = SquareMatrix(count, std::vector<double>(count, NAN)),
                          .log_likelihood = peak.log_density,
                          .notes = {}};
  const Information information(model, log_likelihood, peak);
  std::vector<std::size_t> free;
  bool is_flat = false;
  for (std::size_t k = 0; k < count; ++k) {
    const int side = side_of_end(log_likelihood, peak, k, model.priors[k], found.estimate[k]);
    if (side == 0) {
      free.push_back(k);
    } else if (information.is_level_along(k, -side)) {
      is_flat = true;
    } else {
      found.notes.push_back(fmt::format(
          "The likelihood is highest at an end of the range of {}, so it has no standard error.",
          model.variables[k]));
    }
  }
  const auto covariance = is_flat ? std::nullopt : information.inverse(free);
  if (!covariance) {
    found.notes.emplace_back(
        "The likelihood is flat in some direction, so the counts alone do not determine all the "
        "variables, and there are no standard errors.");
    return found;
  }
  const SquareMatrix entries = to_rows(*covariance);
  for (const std::size_t k : free) {
    for (const std::size_t l : free) {
      found.covariance[k][l] = entries[k][l];
    }
    found.se[k] = std::sqrt(entries[k][k]);
  }
  return found;
}

}  // namespace tallywalk
