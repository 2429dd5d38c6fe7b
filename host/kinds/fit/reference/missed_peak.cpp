#include "host/kinds/fit/reference/missed_peak.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "host/numerics/eigen.hpp"

namespace tallywalk {

bool misses_peak(const LikelihoodFunction& likelihood, const MaximumLikelihood& peak,
                 const std::vector<std::vector<double>>& draws) {
  const Eigen::MatrixXd covariance = to_eigen(peak.covariance);
  const auto size = static_cast<double>(covariance.rows());
  if (!covariance.allFinite() || static_cast<double>(draws.size()) < 5 * size + 20) {
    return false;
  }
  Eigen::MatrixXd offsets(covariance.rows(), draws.size());
  for (Eigen::Index k = 0; k < offsets.cols(); ++k) {
    offsets.col(k) = to_eigen(draws[k]) - to_eigen(peak.estimate);
  }
  // In these units the peak is a standard normal.
  covariance.llt().matrixL().solveInPlace(offsets);
  if (!(offsets.colwise().squaredNorm().minCoeff() > 25 + 3 * size)) {
    return false;
  }
  const FitModel& model = likelihood.model();
  double highest = Likelihood::impossible;
  for (const std::vector<double>& values : draws) {
    highest = std::max(highest, model.log_prior(values) + likelihood(values).log);
  }
  // A normal with the draws' spread and their highest density has at least about their mass.
  offsets = offsets.colwise() - Eigen::VectorXd(offsets.rowwise().mean());
  const Eigen::MatrixXd spread = offsets * offsets.transpose() / static_cast<double>(draws.size());
  const double log_volume = spread.llt().matrixLLT().diagonal().array().log().sum();
  return model.log_prior(peak.estimate) + peak.log_likelihood >
         highest + log_volume + std::log(0.1);
}

}  // namespace tallywalk
