// Orders the vertices of a graph as a program, in which sums over the same rows share a loop.
#pragma once

#include <vector>

#include "host/formula/graph.hpp"
#include "kernels/program/program.hpp"

namespace tallywalk {

/// Fewer products with columns than this are not worth a matrix.
inline constexpr int fewest_matrix_columns = 3;

/// What a program computes. Each scatter adds to some of the results.
struct Outputs {
  std::vector<Expression> results;
  std::vector<Expression> scatters;
};

struct LoweringOptions {
  /// Whether the rounding is `Rounding::relaxed`.
  bool relaxed = false;
  bool single_precision = false;
};

kernels::Program lower(Graph& graph, const Outputs& outputs, const LoweringOptions& options);

}  // namespace tallywalk
