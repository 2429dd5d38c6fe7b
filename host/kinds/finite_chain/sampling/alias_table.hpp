// The alias tables of a chain's rows. `kernels::AliasRows` tells how they are read.
#pragma once

#include <cstdint>
#include <vector>

#include "host/numerics/sparse_rows.hpp"
#include "kernels/finite_chain/step/parameters.hpp"

namespace tallywalk {

/// An `AliasTable` draws each probability of a row to within the rounding of double, and 2^-63. A
/// probability of 0 is never drawn.
class AliasTable {
 public:
  AliasTable() = default;
  /// The rows must sum to 1.
  explicit AliasTable(const SparseRows& matrix);

  /// Sets the plan's step, draws and table.
  void describe(kernels::ChainPlan& plan) const;

 private:
  void choose_layout(const SparseRows& matrix);
  void lay_out_sparse_rows(const SparseRows& matrix);

  kernels::ChainStep layout_ = kernels::ChainStep::dense;
  /// The longest row has 2^slot_bits_ slots.
  int slot_bits_ = 0;
  int draw_bits_ = 32;
  std::uint32_t reach_back_ = 0;
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint32_t> cells_;
  std::vector<std::uint64_t> residual_cdf_;
};

}  // namespace tallywalk
