// A sparse matrix in compressed sparse row form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <vector>

namespace tallywalk {

/// The entries of each row are in order of increasing column.
struct SparseRows {
  /// Row i holds the entries from `bounds[i]` up to `bounds[i + 1]`.
  std::vector<std::uint32_t> bounds = {0};
  std::vector<std::uint32_t> column;
  std::vector<double> value;

  std::uint32_t rows() const { return bounds.size() - 1; }
  std::size_t entries() const { return column.size(); }
  /// The positions of a row's entries in `column` and `value`.
  auto row(std::size_t i) const { return std::views::iota(bounds[i], bounds[i + 1]); }
  /// Entry (i, j), or 0.
  double at(std::uint32_t i, std::uint32_t j) const;

  /// Appends to the row being built.
  void add(std::uint32_t j, double entry) {
    column.push_back(j);
    value.push_back(entry);
  }
  void end_row() { bounds.push_back(column.size()); }

  /// The transpose of a square matrix. Its rows are sorted even where this matrix's are not.
  SparseRows transposed() const;
};

}  // namespace tallywalk
