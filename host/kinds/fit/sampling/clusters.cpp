#include "host/kinds/fit/sampling/clusters.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <limits>
#include <optional>

namespace tallywalk {
namespace {

constexpr int em_rounds = 12;

/// The points are rows here, so that the arithmetic runs along contiguous columns.
std::optional<Cluster> cluster_of(const Eigen::MatrixXd& rows, const Eigen::VectorXd& weights,
                                  double least_weight) {
  const double total = weights.sum();
  const double effective = total * total / weights.squaredNorm();
  const auto dimensions = static_cast<double>(rows.cols());
  const bool has_enough = effective > dimensions + 3 && total > least_weight;
  if (!has_enough) {
    return std::nullopt;
  }
  Cluster cluster{total, rows.transpose() * weights / total, {}, {}};
  const Eigen::MatrixXd centred = rows.rowwise() - cluster.mean.transpose();
  // Few points give too narrow a covariance in some direction, so it is widened.
  Eigen::MatrixXd covariance =
      centred.transpose().lazyProduct(Eigen::MatrixXd(weights.asDiagonal() * centred)) / total *
      (effective + dimensions) / (effective - dimensions);
  covariance.diagonal() *= 1 + 1e-14;
  const Eigen::LLT<Eigen::MatrixXd> cholesky(covariance);
  cluster.factor = cholesky.matrixL();
  cluster.whitening = cholesky.matrixL().solve(Eigen::MatrixXd::Identity(rows.cols(), rows.cols()));
  cluster.log_volume = cluster.factor.diagonal().array().log().sum();
  // Copies of one point give a covariance that is only rounding.
  const bool has_spread =
      (covariance.diagonal().array().sqrt() > 1e-14 * cluster.mean.array().abs()).all();
  const bool is_usable = cholesky.info() == Eigen::Success && has_spread &&
                         std::isfinite(cluster.log_volume) && cluster.whitening.allFinite();
  return is_usable ? std::optional(std::move(cluster)) : std::nullopt;
}

/// Gives each point to the nearest of `count` seeds, which are drawn as in k-means++. Distances are
/// not whitened, so that a thin ridge is cut along its length.
Eigen::MatrixXd first_memberships(const Eigen::MatrixXd& rows, const Eigen::VectorXd& weights,
                                  const Cluster& whole, Eigen::Index count, RandomStream& stream) {
  const Eigen::MatrixXd scaled = rows * whole.factor.rowwise().norm().cwiseInverse().asDiagonal();
  Eigen::MatrixXd distances(rows.rows(), count);
  Eigen::VectorXd chances = weights;
  for (Eigen::Index k = 0; k < count; ++k) {
    const Eigen::Index seed = weighted_index(chances, stream.uniform());
    distances.col(k) = (scaled.rowwise() - scaled.row(seed)).rowwise().norm();
    chances = weights.cwiseProduct(distances.leftCols(k + 1).rowwise().minCoeff());
  }
  Eigen::MatrixXd memberships = Eigen::MatrixXd::Zero(rows.rows(), count);
  for (Eigen::Index point = 0; point < rows.rows(); ++point) {
    Eigen::Index nearest = 0;
    distances.row(point).minCoeff(&nearest);
    memberships(point, nearest) = 1;
  }
  return memberships;
}

Eigen::MatrixXd memberships_in(const std::vector<Cluster>& clusters, const Eigen::MatrixXd& rows) {
  Eigen::ArrayXXd logs(rows.rows(), std::ssize(clusters));
  for (Eigen::Index k = 0; k < logs.cols(); ++k) {
    const Cluster& cluster = clusters[k];
    const Eigen::MatrixXd centred = rows.rowwise() - cluster.mean.transpose();
    const Eigen::MatrixXd white = centred.lazyProduct(cluster.whitening.transpose());
    logs.col(k) = std::log(cluster.weight) - cluster.log_volume -
                  white.rowwise().squaredNorm().array().min(1e300) / 2;
  }
  const Eigen::ArrayXd highest = logs.rowwise().maxCoeff();
  const Eigen::ArrayXXd shares = (logs.colwise() - highest).max(-100).exp();
  const Eigen::ArrayXd totals = shares.rowwise().sum();
  return shares.colwise() / totals;
}

}  // namespace

Eigen::Index weighted_index(const Eigen::Ref<const Eigen::VectorXd>& weights, double share) {
  Eigen::Index index = 0;
  for (double left = share * weights.sum(); index + 1 < weights.size(); ++index) {
    left -= weights[index];
    if (left < 0) {
      break;
    }
  }
  return index;
}

std::vector<Cluster> fit_clusters(const Eigen::MatrixXd& points, const Eigen::VectorXd& weights,
                                  Eigen::Index count, RandomStream& stream) {
  const Eigen::MatrixXd rows = points.transpose();
  const auto whole = cluster_of(rows, weights, 0);
  if (!whole) {
    return {};
  }
  const double least_weight = 2 * weights.squaredNorm();
  std::vector<Cluster> clusters = {*whole};
  Eigen::MatrixXd memberships = first_memberships(rows, weights, *whole, count, stream);
  for (int round = 0; round < em_rounds && count > 1; ++round) {
    std::vector<Cluster> next;
    for (Eigen::Index k = 0; k < memberships.cols(); ++k) {
      if (auto cluster = cluster_of(rows, weights.cwiseProduct(memberships.col(k)), least_weight)) {
        next.push_back(std::move(*cluster));
      }
    }
    if (next.empty()) {
      break;
    }
    clusters = std::move(next);
    memberships = memberships_in(clusters, rows);
  }
  return clusters;
}

}  // namespace tallywalk
