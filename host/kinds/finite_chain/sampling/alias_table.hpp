// The alias tables of a chain's rows. `kernels::AliasRows` tells how they are read.
#pragma once

#include <cstdint>
#include <vector>

#include "host/numerics/sparse_rows.hpp"
#include "kernels/finite_chain/step/parameters.hpp"

namespace tallywalk {

/// Each probability of a row is drawn to within the rounding of double, and 2^-63. One of 0 is
/// never drawn.
class AliasTable {
 public:
  AliasTable() = default;
  /// The rows sum to 1.
  explicit AliasTable(const SparseRows& matrix);

  /// Sets the plan's step, draws and table.
  void describe(kernels::ChainPlan& plan) const;

 private:
  void choose_layout(const SparseRows& matrix);
  void place_sparse_rows(const SparseRows& matrix);

  kernels::ChainStep layout_ = kernels::ChainStep::dense;
  /// Of the longest row.
  int slot_bits_ = 0;
  int draw_bits_ = 32;
  std::uint32_t reach_back_ = 0;
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint32_t> cells_;
  std::vector<std::uint64_t> leftovers_;
};

}  // namespace tallywalk
