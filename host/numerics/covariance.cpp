#include "host/numerics/covariance.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "host/numerics/eigen.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

Eigen::MatrixXd factor_of(const FactoredCovariance& covariance) {
  const auto size = std::ssize(covariance.scale);
  return covariance.factor.empty() ? Eigen::MatrixXd::Identity(size, size).eval()
                                   : to_eigen(covariance.factor);
}

}  // namespace

SquareMatrix FactoredCovariance::covariance() const {
  const Eigen::MatrixXd root = to_eigen(scale).asDiagonal() * factor_of(*this);
  return to_rows(root.lazyProduct(root.transpose()));
}

std::optional<FactoredCovariance> factored(const SquareMatrix& covariance) {
  const Eigen::MatrixXd matrix = to_eigen(covariance);
  const Eigen::VectorXd scale = matrix.diagonal().cwiseSqrt();
  const Eigen::MatrixXd correlation =
      scale.cwiseInverse().asDiagonal() * matrix * scale.cwiseInverse().asDiagonal();
  const Eigen::LLT<Eigen::MatrixXd> cholesky(correlation);
  if (!correlation.allFinite() || cholesky.info() != Eigen::Success) {
    return std::nullopt;
  }
  return FactoredCovariance{
      to_list(scale), correlation.isDiagonal(0) ? SquareMatrix() : to_rows(cholesky.matrixL())};
}

void check_covariance(const SquareMatrix& covariance, std::size_t size, const std::string& key) {
  if (covariance.size() != size ||
      std::ranges::any_of(covariance, [&](const auto& row) { return row.size() != size; })) {
    throw InputError(fmt::format("{0} must have {1} rows of {1} numbers", key, size), key,
                     "give a row and a column to each variable");
  }
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0; column < row; ++column) {
      const double unit = std::sqrt(covariance[row][row]) * std::sqrt(covariance[column][column]);
      if (std::abs(covariance[row][column] - covariance[column][row]) > 1e-9 * unit) {
        throw InputError(fmt::format("{} is not symmetric: row {} has {} in column {}, and row {} "
                                     "has {} in column {}",
                                     key, row + 1, covariance[row][column], column + 1, column + 1,
                                     covariance[column][row], row + 1),
                         key, "make the two equal");
      }
    }
  }
  if (!factored(covariance)) {
    throw InputError(fmt::format("{} is not positive definite", key), key,
                     "every variance must be positive, and no variable may be fixed by the others");
  }
}

SquareMatrix standard_precision(const FactoredCovariance& covariance) {
  const Eigen::MatrixXd factor = factor_of(covariance);
  const Eigen::MatrixXd inverse = factor.triangularView<Eigen::Lower>().solve(
      Eigen::MatrixXd::Identity(factor.rows(), factor.rows()));
  return to_rows(inverse.transpose().lazyProduct(inverse));
}

}  // namespace tallywalk
