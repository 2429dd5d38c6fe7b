// The operations of the formula language.
#pragma once

#include <span>
#include <string_view>

namespace tallywalk {

enum class Op {
  // Leaves.
  constant,
  variable,
  column,
  // The variable whose slot a column holds in the current row, as in z[school].
  indexed,
  // The sum of the argument over the rows of the data, and its largest value there.
  sum,
  maximum,
  // Only a Graph holds these two, and describes them.
  dot,
  scatter,
  // Written as symbols.
  add,
  subtract,
  multiply,
  divide,
  power,
  negate,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  // Written as calls. `choose` is if(c, a, b).
  choose,
  min,
  max,
  abs,
  sqrt,
  exp,
  log,
  log1p,
  expm1,
  lgamma,
  sin,
  cos,
  floor,
  tanh,
  erf,
  logistic,
  logit,
  // Log densities and their gradients are rewritten with these, which formulas cannot call.
  log1p_exp,
  log_add_exp,
  log_erfc,
  digamma,
  // a*b, but 0 where a is 0, even if b is infinite or NaN.
  multiply_no_nan,
};

/// Whether the operation combines its argument's values in all the rows.
inline bool is_reduction(Op op) {
  return op == Op::sum || op == Op::maximum;
}

struct Operation {
  Op op;
  /// The name that a formula calls it by, or empty.
  std::string_view name;
  int arity;
  /// Its value in double. Arguments past its arity are ignored.
  double (*apply)(double, double, double);
};

/// Every operation, in the order of `Op`.
std::span<const Operation> operations();

inline const Operation& operation(Op op) {
  return operations()[static_cast<std::size_t>(op)];
}

}  // namespace tallywalk
