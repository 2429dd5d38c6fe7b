// Dense matrices. Their product is dispatched to the widest instructions at run time, which Eigen
// cannot do.
#pragma once

#include <cstddef>
#include <vector>

#include "host/numerics/sparse_rows.hpp"

namespace tallywalk {

/// Part of a matrix that is stored by rows.
template <class Entry>
struct DenseView {
  Entry* first;
  std::size_t stride;

  Entry* operator[](std::size_t row) const { return first + row * stride; }
};

struct ProductShape {
  std::size_t rows;
  std::size_t inner;
  std::size_t columns;
};

/// Adds the product a b to `c`, which must not overlap `a` or `b`.
void add_product(DenseView<double> c, DenseView<const double> a, DenseView<const double> b,
                 ProductShape shape);

/// to += factor * from, over `count` entries.
void add_multiple(double* to, const double* from, double factor, std::size_t count);

class DenseMatrix {
 public:
  DenseMatrix(std::size_t rows, std::size_t columns)
      : rows_(rows), columns_(columns), entries_(rows * columns) {}
  /// Makes a square matrix, with `extra` columns of zeros on its right.
  explicit DenseMatrix(const SparseRows& sparse, std::size_t extra = 0)
      : DenseMatrix(sparse.rows(), sparse.rows() + extra) {
    for (std::size_t i = 0; i < rows_; ++i) {
      for (const std::uint32_t k : sparse.row(i)) {
        (*this)[i][sparse.column[k]] = sparse.value[k];
      }
    }
  }

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  double* operator[](std::size_t row) { return entries_.data() + row * columns_; }
  const double* operator[](std::size_t row) const { return entries_.data() + row * columns_; }
  /// The block that begins at entry (row, column).
  DenseView<double> write(std::size_t row, std::size_t column) {
    return {(*this)[row] + column, columns_};
  }
  DenseView<const double> read(std::size_t row, std::size_t column) const {
    return {(*this)[row] + column, columns_};
  }

 private:
  std::size_t rows_;
  std::size_t columns_;
  std::vector<double> entries_;
};

}  // namespace tallywalk
