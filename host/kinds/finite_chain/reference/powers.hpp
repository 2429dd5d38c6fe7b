// Repeated squaring of a small chain's matrix, which works however slowly the chain mixes.
#pragma once

#include <cstdint>
#include <span>

#include "host/kinds/finite_chain/reference/transitions.hpp"
#include "host/numerics/dense_matrix.hpp"

namespace tallywalk {

/// Returns the floating-point operations of one product of two matrices of this size.
inline double product_flops(double states) {
  return 2 * states * states * states;
}

/// Returns the product of two stochastic matrices, whose rows are made to sum to 1 again.
DenseMatrix stochastic_product(const DenseMatrix& a, const DenseMatrix& b);

/// Returns the total variation of two laws, as the sum of p_j - q_j where that is positive.
double total_variation(std::span<const double> p, std::span<const double> q);

/// Returns the least t at which the law from every possible start is within 1/4 of `stationary`,
/// which is the chain's only limit. It is known to be `at_least` so large. Throws a `RunError` if
/// finding it costs too much.
std::uint64_t mixing_time(const Transitions& chain, std::span<const double> stationary,
                          double at_least);

}  // namespace tallywalk
