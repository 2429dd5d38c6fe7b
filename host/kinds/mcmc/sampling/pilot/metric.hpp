// The metric of Hamiltonian moves, learnt from draws and their gradients.
#pragma once

#include <Eigen/Core>

#include "kernels/mcmc/plan.hpp"

namespace tallywalk {

/// The matrix A for which u = A w makes the target about a standard normal in w. It is a triangle
/// for up to 100 variables, and beyond that a diagonal times a correction of low rank.
///
/// A A' is the geometric mean of the covariance of the draws and the inverse covariance of their
/// gradients. For a normal target that is its covariance exactly, wherever the draws lie and
/// however few there are beyond the dimension.
///
/// Matrices of draws have a row for each snapshot and then chain.
class WhiteningMetric {
 public:
  explicit WhiteningMetric(const Eigen::VectorXd& scales);

  /// Learns from deviations within `chains`. No scale becomes more than `limit` times the sd of the
  /// draws. Returns the largest factor by which a scale changed.
  double update(const Eigen::MatrixXd& positions, const Eigen::MatrixXd& gradients,
                Eigen::Index chains, double limit);
  /// Drops correlations that are too weak to repay their cost.
  void simplify();

  /// The largest sd of the deviations in any whitened direction.
  double widest_sd(const Eigen::MatrixXd& positions) const;
  /// Returns each row g of `gradients` as A' g.
  Eigen::MatrixXd whiten_gradients(const Eigen::MatrixXd& gradients) const;
  /// The sd of each coordinate that the metric implies, and its sd when the others are held fixed.
  Eigen::VectorXd marginal_scales() const;
  Eigen::VectorXd conditional_scales() const;

  void write_to(kernels::HamiltonianPlan& move) const;

 private:
  bool is_dense() const;
  Eigen::MatrixXd whiten(const Eigen::MatrixXd& positions) const;
  double update_dense(const Eigen::MatrixXd& draws, const Eigen::MatrixXd& gradients,
                      const Eigen::VectorXd& rescaling, double limit);
  void update_low_rank(const Eigen::MatrixXd& draws, const Eigen::MatrixXd& gradients,
                       double limit);

  /// A = diag(scales_) * factor_, where factor_ is lower triangular with rows of length 1; or
  /// A = diag(scales_) * (I + directions_ * diag(stretches_ - 1) * directions_').
  Eigen::VectorXd scales_;
  Eigen::MatrixXd factor_;
  Eigen::MatrixXd directions_;
  Eigen::VectorXd stretches_;
};

}  // namespace tallywalk
