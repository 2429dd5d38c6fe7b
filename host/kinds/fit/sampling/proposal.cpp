#include "host/kinds/fit/sampling/proposal.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <cmath>

#include "host/numerics/eigen.hpp"

namespace tallywalk {
namespace {

/// The Student law's degrees of freedom.
constexpr int freedom = 4;

/// The curvature at the peak misses a skewed posterior. This moves the shape to the posterior's
/// mean and covariance, as weighted points give them, unless too few of those carry weight.
PosteriorShape matched(const FitPeaks& peaks, const PosteriorShape& shape) {
  const Eigen::Index size = std::ssize(shape.centre);
  const Eigen::VectorXd centre = to_eigen(shape.centre);
  const Eigen::MatrixXd axes = to_eigen(shape.axes).transpose();
  constexpr double scale = 0.8;
  Eigen::MatrixXd points(size, 100 * size);
  Eigen::VectorXd weights(points.cols());
  for (Eigen::Index k = 0; k < points.cols(); ++k) {
    const Eigen::ArrayXd logistic = to_eigen(spread_position(k, size)) / 2;
    points.col(k) = scale * logistic;
    weights[k] = peaks.log_posterior(to_list(centre + axes * points.col(k))) +
                 2 * (logistic / 2).cosh().log().sum();
  }
  weights = (weights.array() - weights.maxCoeff()).exp();
  weights /= weights.sum();
  const Eigen::VectorXd mean = points * weights;
  points.colwise() -= mean;
  const Eigen::LLT<Eigen::MatrixXd> spread(points * weights.asDiagonal() * points.transpose());
  if (!(1 / weights.squaredNorm() > 5 * static_cast<double>(size)) ||
      spread.info() != Eigen::Success) {
    return shape;
  }
  return {to_list(centre + axes * mean),
          to_rows((axes * Eigen::MatrixXd(spread.matrixL())).transpose())};
}

class Mixture {
 public:
  explicit Mixture(const PosteriorShape& shape)
      : centre_(to_eigen(shape.centre)), axes_(to_eigen(shape.axes).transpose()) {
    // The rows are scaled alike first, since the variables may have any units.
    const Eigen::VectorXd per_unit = axes_.rowwise().stableNorm().cwiseInverse();
    whitening_ = (per_unit.asDiagonal() * axes_).inverse() * per_unit.asDiagonal();
  }

  /// One normal for each variable, one to choose the move, and those that set its length.
  std::size_t normals() const { return centre_.size() + 1 + freedom; }

  void operator()(const Points& from, const Points& noise, const PointBlock<double>& to,
                  std::span<double> log_ratio) const {
    const Eigen::Index size = centre_.size();
    for (std::size_t chain = 0; chain < from.count; ++chain) {
      const Eigen::VectorXd here = column(from, chain, size);
      const Eigen::VectorXd z = column(noise, chain, size + 1 + freedom);
      const Eigen::VectorXd offset = axes_ * z.head(size);
      Eigen::VectorXd there;
      // Three moves in four are fresh draws.
      if (z[size] > -0.674) {
        there = centre_ + std::sqrt(freedom / z.tail(freedom).squaredNorm()) * offset;
        log_ratio[chain] = log_student(here) - log_student(there);
      } else {
        // A length that varies copes with a posterior that is narrower or wider in places.
        there = here + 2.38 / std::sqrt(size) * std::exp(0.7 * z[size + 1]) * offset;
      }
      for (Eigen::Index k = 0; k < size; ++k) {
        to(k, chain) = there[k];
      }
    }
  }

 private:
  static Eigen::VectorXd column(const Points& points, std::size_t chain, Eigen::Index size) {
    return Eigen::VectorXd::NullaryExpr(size, [&](Eigen::Index k) { return points(k, chain); });
  }

  double log_student(const Eigen::VectorXd& point) const {
    const double distance = (whitening_ * (point - centre_)).stableNorm();
    return -static_cast<double>(freedom + centre_.size()) *
           std::log(std::hypot(std::sqrt(freedom), distance));
  }

  Eigen::VectorXd centre_;
  Eigen::MatrixXd axes_;
  Eigen::MatrixXd whitening_;
};

}  // namespace

ProposalFunction fit_proposal(const FitPeaks& peaks) {
  const Mixture mixture(matched(peaks, matched(peaks, peaks.posterior_shape())));
  return {mixture.normals(), mixture};
}

}  // namespace tallywalk
