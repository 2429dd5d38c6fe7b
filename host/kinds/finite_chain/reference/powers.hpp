// What repeated squaring of a small chain's matrix gives, however slowly the chain mixes.
#pragma once

#include <cstdint>
#include <span>

#include "host/kinds/finite_chain/reference/transitions.hpp"
#include "host/numerics/dense_matrix.hpp"

namespace tallywalk {

/// The floating-point operations of one product of two matrices of this size.
inline double product_flops(double states) {
  return 2 * states * states * states;
}

/// The product of two stochastic matrices, whose rows are made to sum to 1 again.
DenseMatrix stochastic_product(const DenseMatrix& a, const DenseMatrix& b);

/// The sum of p_j - q_j where that is positive: the total variation of two laws.
double total_variation(std::span<const double> p, std::span<const double> q);

/// The least t at which the law from every possible start is within 1/4 of `stationary`, which is
/// the chain's only limit. It is known to be `at_least` so large. Throws a `RunError` if finding it
/// costs too much.
std::uint64_t mixing_time(const Transitions& chain, std::span<const double> stationary,
                          double at_least);

}  // namespace tallywalk
