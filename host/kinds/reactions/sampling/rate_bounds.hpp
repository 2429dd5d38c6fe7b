// Interval arithmetic on expressions, which gives the bounds for thinning as formulas.
#pragma once

#include <map>

#include "host/formula/graph.hpp"

namespace tallywalk {

struct ExpressionRange {
  Expression low;
  Expression high;

  bool is_point() const { return low == high; }
};

/// An expression that is no less than `rate` while each key of `ranges` lies in its range. The
/// variables below slot `species` are never negative.
Expression upper_bound_of(Expression rate, std::map<Expression, ExpressionRange> ranges,
                          int species);

}  // namespace tallywalk
