#include "host/kinds/mcmc/sampling/pilot/metric.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "host/kinds/mcmc/sampling/pilot/pilot_chains.hpp"
#include "host/numerics/eigen.hpp"

namespace tallywalk {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Spectrum = Eigen::SelfAdjointEigenSolver<MatrixXd>;

constexpr Index most_dense_variables = 100;
/// A direction that would be stretched or shrunk by less than this is left as it is.
constexpr double least_stretch = 1.4;

/// Scales down the chains that have moved far more than most. In a hierarchical model a few chains
/// would otherwise decide the whole estimate.
MatrixXd winsorised(MatrixXd deviations, Index chains) {
  deviations = deviations.unaryExpr([](double x) { return std::isfinite(x) ? x : 0; });
  const Index snapshots = deviations.rows() / chains;
  const double unit = std::max(deviations.cwiseAbs().maxCoeff(), 1e-300);
  const VectorXd squares = (deviations / unit).rowwise().squaredNorm();
  const VectorXd sizes = squares.reshaped(chains, snapshots).rowwise().sum().cwiseSqrt();
  const double cap = 2 * quantile_of(sizes, 0.75);
  const VectorXd weights =
      sizes.unaryExpr([&](double size) { return size > cap && cap > 0 ? cap / size : 1; });
  return weights.replicate(snapshots, 1).asDiagonal() * deviations;
}

VectorXd sds_of(const MatrixXd& deviations) {
  return deviations.colwise().stableNorm() / std::sqrt(deviations.rows());
}

MatrixXd covariance_of(const MatrixXd& deviations) {
  return deviations.transpose() * deviations / static_cast<double>(deviations.rows());
}

/// Solves S G S = X for the covariances X of draws and G of gradients. In no direction is the
/// variance S more than `limit` squared times X.
MatrixXd geometric_mean(const MatrixXd& draws, const MatrixXd& gradients, double limit) {
  const MatrixXd root = draws.llt().matrixL();
  const Spectrum spectrum(MatrixXd(root.transpose() * gradients * root));
  const double least = std::max(std::pow(limit, -4), 1e-14 * spectrum.eigenvalues().maxCoeff());
  const MatrixXd half =
      root * spectrum.eigenvectors() *
      spectrum.eigenvalues().cwiseMax(least).array().pow(-0.25).matrix().asDiagonal();
  return half * half.transpose();
}

/// An orthonormal basis of the columns, without those that depend on the others.
MatrixXd orthonormal(const MatrixXd& columns) {
  MatrixXd basis(columns.rows(), columns.cols());
  Index found = 0;
  for (Index k = 0; k < columns.cols(); ++k) {
    VectorXd rest = columns.col(k).normalized();
    for (int pass = 0; pass < 2; ++pass) {
      rest -= basis.leftCols(found) * (basis.leftCols(found).transpose() * rest);
    }
    if (rest.norm() > 1e-6) {
      basis.col(found++) = rest.normalized();
    }
  }
  return basis.leftCols(found);
}

/// The directions in which the rows vary most, by subspace iteration from the first rows.
MatrixXd leading_directions(const MatrixXd& rows, Index count) {
  MatrixXd basis = orthonormal(rows.topRows(std::min(count, rows.rows())).transpose());
  for (int round = 0; round < 3; ++round) {
    basis = orthonormal(rows.transpose() * (rows * basis));
  }
  return basis;
}

double largest_factor(const VectorXd& ratios) {
  return std::max(ratios.maxCoeff(), 1 / ratios.minCoeff());
}

}  // namespace

WhiteningMetric::WhiteningMetric(const VectorXd& scales)
    : scales_(scales), directions_(scales.size(), 0) {
  if (is_dense()) {
    factor_.setIdentity(scales.size(), scales.size());
  }
}

bool WhiteningMetric::is_dense() const {
  return scales_.size() <= most_dense_variables;
}

MatrixXd WhiteningMetric::whiten(const MatrixXd& positions) const {
  const MatrixXd scaled = positions * scales_.cwiseInverse().asDiagonal();
  if (is_dense()) {
    return factor_.triangularView<Eigen::Lower>().solve(scaled.transpose()).transpose();
  }
  const VectorXd excess = stretches_.array().inverse() - 1;
  return scaled + scaled * directions_ * excess.asDiagonal() * directions_.transpose();
}

MatrixXd WhiteningMetric::whiten_gradients(const MatrixXd& gradients) const {
  const MatrixXd scaled = gradients * scales_.asDiagonal();
  if (is_dense()) {
    return scaled * factor_;
  }
  const VectorXd excess = stretches_.array() - 1;
  return scaled + scaled * directions_ * excess.asDiagonal() * directions_.transpose();
}

// Each coordinate is first rescaled by itself, which is safe over the whole range of a double.
double WhiteningMetric::update(const MatrixXd& positions, const MatrixXd& gradients, Index chains,
                               double limit) {
  const MatrixXd draws = winsorised(
      is_dense() ? whiten(positions) : positions * scales_.cwiseInverse().asDiagonal(), chains);
  const MatrixXd slopes = winsorised(
      is_dense() ? whiten_gradients(gradients) : gradients * scales_.asDiagonal(), chains);
  const VectorXd rescaling =
      sds_of(draws).binaryExpr(sds_of(slopes), [&](double draw_sd, double slope_sd) {
        // A coordinate that has not moved at all takes steps that are lost in its rounding.
        return draw_sd > 0 ? std::min(std::sqrt(draw_sd) / std::sqrt(slope_sd), limit * draw_sd)
                           : limit;
      });
  const MatrixXd rescaled_draws = draws * rescaling.cwiseInverse().asDiagonal();
  const MatrixXd rescaled_slopes = slopes * rescaling.asDiagonal();
  if (is_dense()) {
    return update_dense(rescaled_draws, rescaled_slopes, rescaling, limit);
  }
  scales_.array() *= rescaling.array();
  update_low_rank(rescaled_draws, rescaled_slopes, limit);
  return largest_factor(rescaling);
}

// After the rescaling, a coordinate's draws and gradients have the same sd. Sds that are far below
// the largest are raised, which keeps the matrices within the precision of a double. A ridge leaves
// the directions that no chain explored unchanged.
double WhiteningMetric::update_dense(const MatrixXd& draws, const MatrixXd& gradients,
                                     const VectorXd& rescaling, double limit) {
  const VectorXd sds = sds_of(draws).cwiseMax(1e-300);
  const VectorXd relative = (sds / sds.maxCoeff()).cwiseMax(1e-2);
  const auto covariance = [&](const MatrixXd& deviations) {
    MatrixXd matrix = covariance_of(deviations * relative.cwiseQuotient(sds).asDiagonal());
    matrix.diagonal() = (1 + 1e-6) * relative.cwiseAbs2();
    return matrix;
  };
  const MatrixXd shape = geometric_mean(covariance(draws), covariance(gradients),
                                        std::max(limit * sds.maxCoeff(), 1.0));
  const MatrixXd root = shape.llt().matrixL();
  const MatrixXd change = rescaling.asDiagonal() * root;
  const MatrixXd factor = factor_ * change;
  const VectorXd lengths = factor.rowwise().stableNorm();
  if (!factor.allFinite() || !(factor.diagonal().array() > 0).all()) {
    return INFINITY;
  }
  scales_.array() *= lengths.array();
  factor_ = lengths.cwiseInverse().asDiagonal() * factor;
  const VectorXd variances = Spectrum(shape, Eigen::EigenvaluesOnly).eigenvalues();
  return std::max(largest_factor(rescaling), std::sqrt(largest_factor(variances)));
}

// The widest directions show in the draws, and the narrowest in the gradients.
void WhiteningMetric::update_low_rank(const MatrixXd& draws, const MatrixXd& gradients,
                                      double limit) {
  const MatrixXd wide = leading_directions(draws, kernels::max_metric_rank / 2);
  const MatrixXd narrow = leading_directions(gradients, kernels::max_metric_rank / 2);
  MatrixXd both(scales_.size(), wide.cols() + narrow.cols());
  both << wide, narrow;
  const MatrixXd basis = orthonormal(both);
  std::vector<Index> kept;
  VectorXd stretches;
  MatrixXd directions = basis;
  if (basis.cols() > 0) {
    MatrixXd of_draws = covariance_of(draws * basis);
    MatrixXd of_gradients = covariance_of(gradients * basis);
    const double ridge = 1e-6 * std::sqrt(of_draws.trace()) * std::sqrt(of_gradients.trace());
    of_draws.diagonal().array() += ridge;
    of_gradients.diagonal().array() += ridge;
    const Spectrum spectrum(geometric_mean(of_draws, of_gradients, limit));
    stretches = spectrum.eigenvalues().cwiseSqrt();
    directions = basis * spectrum.eigenvectors();
  }
  for (Index k = 0; k < stretches.size(); ++k) {
    if (std::isnormal(stretches[k]) && std::max(stretches[k], 1 / stretches[k]) > least_stretch) {
      kept.push_back(k);
    }
  }
  directions_ = directions(Eigen::indexing::all, kept);
  stretches_ = stretches(kept);
}

void WhiteningMetric::simplify() {
  if (is_dense()) {
    const VectorXd variances =
        Spectrum(MatrixXd(factor_ * factor_.transpose()), Eigen::EigenvaluesOnly).eigenvalues();
    if (variances.maxCoeff() < least_stretch * variances.minCoeff()) {
      factor_.setIdentity();
    }
  }
}

// The widest direction of half the draws is measured on the other half, since noise alone makes it
// look wide in its own.
double WhiteningMetric::widest_sd(const MatrixXd& positions) const {
  const MatrixXd draws = whiten(positions);
  const Index half = draws.rows() / 2;
  const MatrixXd direction = leading_directions(draws.topRows(half), 1);
  const double along = (draws.bottomRows(half) * direction).norm() / std::sqrt(half);
  return std::max(sds_of(draws).maxCoeff(), along);
}

VectorXd WhiteningMetric::marginal_scales() const {
  return scales_;
}

VectorXd WhiteningMetric::conditional_scales() const {
  if (is_dense()) {
    const MatrixXd inverse = factor_.triangularView<Eigen::Lower>().solve(
        MatrixXd::Identity(scales_.size(), scales_.size()));
    return scales_.cwiseQuotient(inverse.colwise().stableNorm().transpose());
  }
  const VectorXd excess = stretches_.array().square().inverse() - 1;
  return scales_.array() / (1 + (directions_.cwiseAbs2() * excess).array()).sqrt();
}

void WhiteningMetric::write_to(kernels::HamiltonianPlan& move) const {
  move.scale = to_list(scales_);
  move.factor.clear();
  for (Index row = 0; row < factor_.rows() && !factor_.isDiagonal(0); ++row) {
    for (Index column = 0; column <= row; ++column) {
      move.factor.push_back(scales_[row] * factor_(row, column));
    }
  }
  const VectorXd excess = stretches_.array() - 1;
  const MatrixXd left = scales_.asDiagonal() * directions_ * excess.asDiagonal();
  move.left.assign(left.data(), left.data() + left.size());
  move.right.assign(directions_.data(), directions_.data() + directions_.size());
  constexpr Index step = kernels::metric_rank_step;
  move.left.resize((directions_.cols() + step - 1) / step * step * scales_.size());
  move.right.resize(move.left.size());
}

}  // namespace tallywalk
