#include "host/kinds/finite_chain/reference/reversibility.hpp"

#include <algorithm>
#include <cmath>

#include "host/kinds/finite_chain/reference/spectrum.hpp"

namespace tallywalk {

// The norm is the largest row sum of |pi_i p_ij - pi_j p_ji| / sqrt(pi_i pi_j), which bounds the
// operator norm of the difference between the chain and its time reversal.
Imbalance find_imbalance(const SparseRows& matrix, std::span<const double> stationary,
                         double entry_rounding, double enough) {
  constexpr double relative_rounding = 5e-7;
  // A move with no way back passes for rounding only at the precision of double.
  constexpr double one_way_rounding = 1e-14;
  Imbalance imbalance;
  std::vector<double> row_sums(matrix.rows());
  for (std::uint32_t i = 0; i < matrix.rows() && imbalance.norm <= enough; ++i) {
    for (const std::uint32_t k : matrix.row(i)) {
      const std::uint32_t j = matrix.column[k];
      const double flow = stationary[i] * matrix.value[k];
      const double back = matrix.at(j, i);
      const double excess = flow - stationary[j] * back;
      if (std::min(stationary[i], stationary[j]) <= least_probability_in_spectrum ||
          excess <= relative_rounding * flow) {
        continue;
      }
      const double entry = excess / std::sqrt(stationary[i]) / std::sqrt(stationary[j]);
      imbalance.norm = std::max({imbalance.norm, row_sums[i] += entry, row_sums[j] += entry});
      imbalance.is_rounding &= excess <= (back > 0 ? entry_rounding : one_way_rounding) *
                                             (stationary[i] + stationary[j]);
    }
  }
  return imbalance;
}

SparseRows reversible_part(const SparseRows& matrix, std::span<const double> stationary) {
  const SparseRows transposed = matrix.transposed();
  SparseRows average;
  for (std::uint32_t i = 0; i < matrix.rows(); ++i) {
    std::uint32_t out = matrix.bounds[i];
    std::uint32_t in = transposed.bounds[i];
    while (out < matrix.bounds[i + 1] || in < transposed.bounds[i + 1]) {
      const std::uint32_t to = out < matrix.bounds[i + 1] ? matrix.column[out] : UINT32_MAX;
      const std::uint32_t from = in < transposed.bounds[i + 1] ? transposed.column[in] : UINT32_MAX;
      const double forward = to <= from ? matrix.value[out++] : 0;
      const double inflow = from <= to ? stationary[from] * transposed.value[in++] : 0;
      average.add(std::min(to, from), (forward + (inflow > 0 ? inflow / stationary[i] : 0)) / 2);
    }
    average.end_row();
  }
  return average;
}

}  // namespace tallywalk
