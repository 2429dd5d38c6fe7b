// The list of distributions. host/formula/distributions.cpp describes each, in this order.
#pragma once

#include "../lanes/types.hpp"

namespace tallywalk::kernels {

/// Calls `X(name, parameters...)` for each distribution that has a draw and a log density on lanes.
// clang-format off
#define TALLYWALK_DISTRIBUTIONS(X)                                           \
  X(normal, a, b) X(lognormal, a, b) X(uniform, a, b) X(exponential, a)      \
  X(gamma, a, b) X(beta, a, b) X(poisson, a) X(binomial, a, b)               \
  X(cauchy, a, b) X(student_t, a, b, c) X(laplace, a, b)                     \
  X(inverse_gamma, a, b) X(weibull, a, b) X(bernoulli, a)                    \
  X(negative_binomial, a, b) X(geometric, a)
// clang-format on

/// `flat` is an improper prior, so it has no draw.
#define TALLYWALK_NAME(name, ...) name,
enum class Family : i32 { TALLYWALK_DISTRIBUTIONS(TALLYWALK_NAME) flat };
#undef TALLYWALK_NAME

}  // namespace tallywalk::kernels
