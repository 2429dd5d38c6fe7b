// The formula language's operations on lanes, as one list for evaluators and code printers.
#pragma once

/// Calls `X(name, arity)` for each operation. `Op::name` is computed by `op_name`.
// clang-format off
#define TALLYWALK_OPERATIONS(X)                                                                 \
  X(add, 2) X(subtract, 2) X(multiply, 2) X(divide, 2) X(power, 2) X(negate, 1)                 \
  X(less, 2) X(less_equal, 2) X(greater, 2) X(greater_equal, 2) X(equal, 2) X(not_equal, 2)     \
  X(choose, 3) X(min, 2) X(max, 2) X(abs, 1) X(sqrt, 1) X(exp, 1) X(log, 1) X(log1p, 1)         \
  X(expm1, 1) X(lgamma, 1) X(sin, 1) X(cos, 1) X(floor, 1) X(tanh, 1) X(erf, 1)                \
  X(logistic, 1) X(logit, 1) X(log1p_exp, 1) X(log_add_exp, 2) X(log_erfc, 1) X(digamma, 1)     \
  X(multiply_no_nan, 2)
// clang-format on
