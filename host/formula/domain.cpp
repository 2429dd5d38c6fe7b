#include "host/formula/domain.hpp"

#include <algorithm>
#include <cmath>

#include "host/formula/affine.hpp"

namespace tallywalk {
namespace {

/// The expressions that must not be negative for a vertex to be defined.
Expressions never_negative(Expression vertex) {
  const bool is_root =
      vertex->op == Op::power &&
      (!vertex[1]->is_constant() || vertex[1]->value != std::floor(vertex[1]->value));
  if (vertex->op == Op::log || vertex->op == Op::sqrt || is_root) {
    return {vertex[0]};
  }
  if (vertex->op == Op::logit) {
    return {vertex[0], 1 - vertex[0]};
  }
  return vertex->op == Op::log1p ? Expressions{vertex[0] + 1} : Expressions{};
}

/// Narrows the bounds of the one variable in which the expression is affine, if there is one.
void narrow(Expression expression, std::vector<Bounds>& bounds) {
  Graph& graph = *expression.graph;
  const std::size_t rows = expression->per_row ? graph.column(expression->row_column).size() : 1;
  Expression variable;
  Expression slope = graph.constant(0);
  Expression intercept = slope;
  for (const Summand& summand : affine_form(expression, Coefficients::constants)) {
    if (summand.has_rest()) {
      if (!summand.rest->arguments.empty() || (variable && variable != summand.rest)) {
        return;
      }
      variable = summand.rest;
    }
    Expression& part = summand.has_rest() ? slope : intercept;
    part = part + summand.coefficient * summand.data;
  }
  const std::vector<double> slopes = graph.values(slope, rows);
  const std::vector<double> intercepts = graph.values(intercept, rows);
  for (std::size_t row = 0; variable && row < rows; ++row) {
    const auto slot =
        variable->per_row ? static_cast<int>(graph.column(variable->slot)[row]) : variable->slot;
    const double root = 0 - intercepts[row] / slopes[row] + 0;
    if (slopes[row] > 0) {
      bounds[slot].low = std::max(bounds[slot].low, root);
    } else if (slopes[row] < 0) {
      bounds[slot].high = std::min(bounds[slot].high, root);
    }
  }
}

}  // namespace

std::optional<SuggestedBounds> bounds_that_exclude(const Formula& formula,
                                                   std::span<const Bounds> bounds,
                                                   std::span<const double> point) {
  Graph graph;
  const Expression root = graph.add(formula);
  std::vector<Bounds> narrowed(bounds.begin(), bounds.end());
  // A branch of an if need not be defined everywhere, so it says nothing about bounds.
  for (const Expression vertex :
       graph.below({&root, 1}, [](Expression a) { return a->op != Op::choose; })) {
    for (const Expression argument : never_negative(vertex)) {
      narrow(argument, narrowed);
    }
  }
  for (int k = 0; k < std::ssize(narrowed); ++k) {
    const auto [low, high] = narrowed[k];
    if (low < high && (point[k] < low || point[k] > high)) {
      return SuggestedBounds{k, narrowed[k]};
    }
  }
  return std::nullopt;
}

}  // namespace tallywalk
