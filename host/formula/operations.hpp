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
  // Adds its argument over the rows of the data.
  sum,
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
};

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
