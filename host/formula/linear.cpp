#include "host/formula/linear.hpp"

#include <algorithm>

#include "host/formula/affine.hpp"
#include "host/formula/collapse_sums.hpp"

namespace tallywalk {
namespace {

std::optional<Line> line_of(Expression expression, int variable) {
  const std::optional<AffineFunction> function = as_affine(expression, variable + 1);
  if (!function ||
      std::ranges::count(function->slopes.begin(), function->slopes.end() - 1, 0) < variable) {
    return std::nullopt;
  }
  return Line{function->slopes.back(), function->intercept};
}

bool is_never_below(const std::optional<Line>& a, const std::optional<Line>& b) {
  return a && b && a->slope >= b->slope && a->intercept >= b->intercept;
}

}  // namespace

std::optional<Line> as_line(const Formula& formula, int variable) {
  Graph graph;
  const Expression root = graph.add(formula);
  if (const std::optional<Line> line = line_of(root, variable)) {
    return line;
  }
  const auto is_other = [&](Expression vertex) {
    return vertex->op == Op::variable && vertex->slot != variable;
  };
  if (std::ranges::any_of(graph.below({&root, 1}), is_other)) {
    return std::nullopt;
  }
  // The larger of two lines is one of them if they do not cross at any x > 0.
  const auto without_max = [&](Expression vertex, const Expressions& arguments) {
    for (int k = 0; vertex->op == Op::max && k < 2; ++k) {
      if (is_never_below(line_of(arguments[k], variable), line_of(arguments[1 - k], variable))) {
        return arguments[k];
      }
    }
    return graph.like(vertex, arguments);
  };
  return line_of(graph.rewrite(collapse_sums(root), without_max), variable);
}

}  // namespace tallywalk
