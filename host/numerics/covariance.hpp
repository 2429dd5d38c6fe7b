// Covariance matrices, taken apart so that the units of the variables do not matter.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// The covariance is S F F' S, where S is the diagonal of the `scale`s.
struct FactoredCovariance {
  std::vector<double> scale;
  /// F is lower triangular, and each row has the norm 1. It is empty for independent variables.
  SquareMatrix factor = {};

  SquareMatrix covariance() const;
};

/// Factors a covariance from its lower triangle. Gives nothing unless it is positive definite.
std::optional<FactoredCovariance> factored(const SquareMatrix& covariance);

/// Throws an `InputError` about `key` unless the matrix is a covariance of `size` variables.
void check_covariance(const SquareMatrix& covariance, std::size_t size, const std::string& key);

/// The inverse of the correlation matrix.
SquareMatrix standard_precision(const FactoredCovariance& covariance);

}  // namespace tallywalk
