// Converts between the lists of the public types and Eigen's matrices.
#pragma once

#include <Eigen/Core>
#include <vector>

namespace tallywalk {

inline Eigen::VectorXd to_eigen(const std::vector<double>& list) {
  return Eigen::Map<const Eigen::VectorXd>(list.data(), std::ssize(list));
}

inline Eigen::MatrixXd to_eigen(const std::vector<std::vector<double>>& square) {
  Eigen::MatrixXd matrix(square.size(), square.size());
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    matrix.row(row) = to_eigen(square[row]);
  }
  return matrix;
}

inline std::vector<double> to_list(const Eigen::VectorXd& vector) {
  return {vector.begin(), vector.end()};
}

inline std::vector<std::vector<double>> to_rows(const Eigen::MatrixXd& matrix) {
  std::vector<std::vector<double>> rows(matrix.rows());
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    rows[row] = to_list(matrix.row(row));
  }
  return rows;
}

}  // namespace tallywalk
