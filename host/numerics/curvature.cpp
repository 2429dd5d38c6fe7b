#include "host/numerics/curvature.hpp"

#include <Eigen/Eigenvalues>
#include <cmath>
#include <limits>

#include "host/numerics/eigen.hpp"

namespace tallywalk {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A step is fitted to fall about this far on both sides together: well above the noise of the
/// surface, and well inside its parabola.
constexpr double wanted_fall = 1e-3;
constexpr double longest_step = 0.05;

class Differences {
 public:
  Differences(const Surface& surface, const Candidate& peak)
      : surface_(surface), centre_(to_eigen(peak.position)), log_density_(peak.log_density) {}

  /// Scales each column of `steps` to a good length, and returns minus the Hessian in their terms.
  MatrixXd measure(MatrixXd& steps) const {
    MatrixXd falls(steps.cols(), steps.cols());
    for (Eigen::Index k = 0; k < steps.cols(); ++k) {
      steps.col(k) = fitted(steps.col(k));
      falls(k, k) = fall(steps.col(k));
      for (Eigen::Index l = 0; l < k; ++l) {
        const double sum = fall((steps.col(k) + steps.col(l)) / 2);
        falls(k, l) = falls(l, k) = sum - fall((steps.col(k) - steps.col(l)) / 2);
      }
    }
    return falls.unaryExpr([](double value) { return std::isfinite(value) ? value : 0; });
  }

 private:
  double fall(const VectorXd& step) const {
    constexpr double no_floor = -std::numeric_limits<double>::infinity();
    return 2 * log_density_ - surface_(to_list(centre_ + step), no_floor) -
           surface_(to_list(centre_ - step), no_floor);
  }

  VectorXd fitted(const VectorXd& direction) const {
    VectorXd step = longest_step * direction.normalized();
    for (int trial = 0; trial < 20; ++trial) {
      const double found = fall(step);
      if (found < 2 * wanted_fall) {
        break;
      }
      step *= std::max(0.1, std::sqrt(wanted_fall / found));
    }
    return step;
  }

  const Surface& surface_;
  VectorXd centre_;
  double log_density_;
};

}  // namespace

double Curvature::covariance(std::size_t one, std::size_t other) const {
  double sum = 0;
  for (const std::vector<double>& axis : axes) {
    sum += axis[one] * axis[other];
  }
  return sum;
}

// Differences along the coordinates lose a narrow ridge to cancellation, so a second round takes
// them along the principal axes that the first one found.
Curvature curvature(const Surface& surface, const Candidate& peak,
                    const std::vector<std::size_t>& free, double longest) {
  if (free.empty()) {
    return {};
  }
  const Differences differences(surface, peak);
  MatrixXd steps = MatrixXd::Zero(std::ssize(peak.position), std::ssize(free));
  for (Eigen::Index k = 0; k < steps.cols(); ++k) {
    steps(static_cast<Eigen::Index>(free[k]), k) = 1;
  }
  Eigen::SelfAdjointEigenSolver<MatrixXd> principal;
  for (int round = 0; round < 2; ++round) {
    principal.compute(differences.measure(steps));
    steps *= principal.eigenvectors();
  }
  Curvature found;
  for (Eigen::Index k = 0; k < steps.cols(); ++k) {
    const double least = steps.col(k).squaredNorm() / (longest * longest);
    found.flat |= principal.eigenvalues()[k] < least;
    found.axes.push_back(
        to_list(steps.col(k) / std::sqrt(std::max(principal.eigenvalues()[k], least))));
  }
  return found;
}

}  // namespace tallywalk
