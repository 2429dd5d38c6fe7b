// Measures how far a chain is from detailed balance, given its stationary law.
#pragma once

#include <span>

#include "host/numerics/sparse_rows.hpp"

namespace tallywalk {

/// The part of the differences pi_i p_ij - pi_j p_ji that is over 5e-7 of the flows themselves,
/// which is more than entries computed in float32 would give.
struct Imbalance {
  /// Replacing the chain by its `reversible_part` moves no eigenvalue by much more than this.
  double norm = 0;
  /// This is set if errors of the given size in the entries explain every difference.
  bool is_rounding = true;
};

/// The search stops early once the norm is over `enough`.
Imbalance find_imbalance(const SparseRows& matrix, std::span<const double> stationary,
                         double entry_rounding, double enough);

/// Returns the average of the chain and its time reversal, which has the same stationary law.
SparseRows reversible_part(const SparseRows& matrix, std::span<const double> stationary);

}  // namespace tallywalk
