// The affine form of an expression: a sum of coefficients times parts that cannot be split further.
#pragma once

#include <optional>
#include <vector>

#include "host/formula/graph.hpp"

namespace tallywalk {

/// The product of its three members, of which any may be the constant 1.
struct Summand {
  /// A factor that is the same in every row.
  Expression coefficient;
  /// A factor in which only the data enter.
  Expression data;
  /// The factor that is neither.
  Expression rest;
  /// Whether the product is 0 wherever `data` is, even if the other factors are not finite.
  bool masks = false;

  bool has_rest() const { return !rest.is(1); }
  /// The product of `data` and `rest`.
  Expression per_row() const { return masks ? multiply_no_nan(data, rest) : data * rest; }
};

/// What may stand in a coefficient.
enum class Coefficients { constants, same_in_every_row };

/// Splits an expression at its additions, and takes out the factors that are coefficients or data.
std::vector<Summand> affine_form(Expression expression, Coefficients coefficients);

/// intercept + the sum over k of slopes[k] times the variable in slot k.
struct AffineFunction {
  double intercept = 0;
  std::vector<double> slopes;
};

/// The expression as an affine function of the first `variables` variables, if its form is that.
std::optional<AffineFunction> as_affine(Expression expression, int variables);

}  // namespace tallywalk
