// Fits a mixture of normal laws to weighted points, by expectation and maximisation.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "host/kinds/fit/model/random_stream.hpp"

namespace tallywalk {

/// One normal law of a mixture.
struct Cluster {
  double weight = 1;
  Eigen::VectorXd mean;
  /// The lower Cholesky factor of the covariance, and its inverse.
  Eigen::MatrixXd factor;
  Eigen::MatrixXd whitening;
  /// The log of the factor's determinant.
  double log_volume = 0;
};

/// Returns at most `count` clusters of the columns of `points`, whose weights add up to 1. Clusters
/// with too few points for a covariance are left out, so there may be none.
std::vector<Cluster> fit_clusters(const Eigen::MatrixXd& points, const Eigen::VectorXd& weights,
                                  Eigen::Index count, RandomStream& stream);

/// Returns the index at which the running sum of the weights passes this share of their total.
Eigen::Index weighted_index(const Eigen::Ref<const Eigen::VectorXd>& weights, double share);

}  // namespace tallywalk
