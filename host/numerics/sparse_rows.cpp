#include "host/numerics/sparse_rows.hpp"

#include <algorithm>
#include <numeric>

namespace tallywalk {

double SparseRows::at(std::uint32_t i, std::uint32_t j) const {
  if (bounds[i + 1] - bounds[i] == rows()) {
    return value[bounds[i] + j];
  }
  const auto end = column.begin() + bounds[i + 1];
  const auto found = std::lower_bound(column.begin() + bounds[i], end, j);
  return found != end && *found == j ? value[found - column.begin()] : 0;
}

SparseRows SparseRows::transposed() const {
  SparseRows result{std::vector<std::uint32_t>(rows() + 1), std::vector<std::uint32_t>(entries()),
                    std::vector<double>(entries())};
  for (const std::uint32_t j : column) {
    ++result.bounds[j + 1];
  }
  std::partial_sum(result.bounds.begin(), result.bounds.end(), result.bounds.begin());
  std::vector<std::uint32_t> next = result.bounds;
  for (std::uint32_t i = 0; i < rows(); ++i) {
    for (const std::uint32_t k : row(i)) {
      const std::uint32_t place = next[column[k]]++;
      result.column[place] = i;
      result.value[place] = value[k];
    }
  }
  return result;
}

}  // namespace tallywalk
