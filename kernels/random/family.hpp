// The list of distributions that have a draw and a log density on lanes.
#pragma once

#include "../lanes/types.hpp"

namespace tallywalk::kernels {

/// Calls `X(name, parameters...)` for each distribution.
// clang-format off
#define TALLYWALK_DISTRIBUTIONS(X)                                           \
  X(normal, a, b) X(lognormal, a, b) X(uniform, a, b) X(exponential, a)      \
  X(gamma, a, b) X(beta, a, b) X(poisson, a) X(binomial, a, b)
// clang-format on

#define TALLYWALK_NAME(name, ...) name,
enum class Family : i32 { TALLYWALK_DISTRIBUTIONS(TALLYWALK_NAME) };
#undef TALLYWALK_NAME

}  // namespace tallywalk::kernels
