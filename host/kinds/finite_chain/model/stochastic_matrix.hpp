// Turns a matrix as it was written into one whose rows sum to 1.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/numerics/sparse_rows.hpp"
#include "tallywalk/transition_matrix.hpp"

namespace tallywalk {

struct StochasticMatrix {
  /// Rows are the current state, and no entry is 0.
  SparseRows rows;
  /// This bounds the error of an entry that was computed and then printed with six digits or more.
  /// Entries with fewer digits are taken as meant.
  double entry_rounding;
};

/// Checks and normalises a matrix. Errors are about `key`. Percentages and rounded sums add to
/// `notes`.
StochasticMatrix make_stochastic(const TransitionMatrix& matrix, const std::string& key,
                                 std::vector<std::string>& notes);

/// Widens `digits` to cover a number as it was printed, as in 0.250, 25% or 2.5e-1.
void count_digits(std::string_view number, PrintedDigits& digits);

}  // namespace tallywalk
