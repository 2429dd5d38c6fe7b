// Reverse-mode differentiation of an expression.
#pragma once

#include <vector>

#include "host/formula/graph.hpp"

namespace tallywalk {

struct Gradient {
  /// The partial derivative for each variable, without what the scatters add to it.
  std::vector<Expression> partials;
  /// One `scatter` for each use of an indexed variable.
  std::vector<Expression> scatters;
};

/// The gradient of a log density in its first `variables` variables. A scatter names the derivative
/// for variable k as the result `first_result + k`. A branch of an `if` that is not taken adds
/// nothing, even where it is undefined; but in if(c, f, -inf) the gradient is that of f throughout.
Gradient differentiate(Expression log_density, int variables, int first_result);

/// Whether a variable moves a log density continuously, apart from walls beyond which it is -inf.
bool has_gradient(Expression log_density);

/// The sum of all the comparisons and floors in an expression. Where interval arithmetic shows it
/// to be constant, the expression has no jump.
Expression jumps_of(Expression expression);

}  // namespace tallywalk
