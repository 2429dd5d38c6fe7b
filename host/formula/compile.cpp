#include "host/formula/compile.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "host/formula/affine.hpp"
#include "host/formula/collapse_sums.hpp"
#include "host/formula/gradient.hpp"
#include "host/formula/lowering.hpp"

namespace tallywalk {
namespace {

/// Sums of fewer rows would leave most lanes idle, so they are written out term by term.
constexpr std::size_t fewest_rows_in_a_loop = 48;
constexpr std::size_t most_vertices_written_out = 4096;

bool is_written_out(Expression term, std::size_t rows) {
  return rows < fewest_rows_in_a_loop &&
         rows * term.graph->below({&term, 1}, is_per_row).size() <= most_vertices_written_out;
}

Expression with_short_sums_written_out(Expression root) {
  Graph& graph = *root.graph;
  return graph.rewrite(root, [&](Expression vertex, const Expressions& arguments) {
    const std::size_t rows = is_reduction(vertex->op) ? graph.column(vertex->slot).size() : 0;
    if (!is_reduction(vertex->op) || !is_written_out(arguments[0], rows)) {
      return graph.like(vertex, arguments);
    }
    const bool is_sum = vertex->op == Op::sum;
    Expression total = graph.constant(is_sum ? 0 : -HUGE_VAL);
    for (std::size_t row = 0; row < rows; ++row) {
      const Expression term = graph.in_row(arguments[0], row);
      total = row == 0 ? term : call(is_sum ? Op::add : Op::max, total, term);
    }
    return total;
  });
}

bool is_addition(Expression vertex) {
  return vertex->op == Op::add || vertex->op == Op::subtract;
}

/// Gathers the terms of an addition that are a coefficient times data into one `dot`, if there are
/// enough of them.
Expression with_dot(Expression addition) {
  Expressions pairs;
  Expression others = addition.graph->constant(0);
  int columns = 0;
  for (const Summand& summand : affine_form(addition, Coefficients::same_in_every_row)) {
    if (summand.masks) {
      return addition;
    }
    if (!summand.has_rest() && summand.coefficient->varies) {
      pairs.insert(pairs.end(), {summand.coefficient, summand.data});
      columns += summand.data->per_row ? 1 : 0;
    } else {
      others = others + summand.coefficient * summand.per_row();
    }
  }
  return columns < fewest_matrix_columns ? addition
                                         : others + addition.graph->apply(Op::dot, pairs);
}

Expression with_dot_products(Expression root) {
  Graph& graph = *root.graph;
  std::set<Expression> outermost = {root};
  for (const Expression vertex : graph.below({&root, 1})) {
    if (!is_addition(vertex)) {
      outermost.insert(vertex->arguments.begin(), vertex->arguments.end());
    }
  }
  return graph.rewrite(root, [&](Expression vertex, const Expressions& arguments) {
    const Expression same = graph.like(vertex, arguments);
    const bool may_be_predictor = is_addition(same) && same->per_row && same->varies;
    return may_be_predictor && outermost.contains(vertex) ? with_dot(same) : same;
  });
}

/// Replaces a division in every row by a product, where the reciprocal can be had outside the loop.
Expression with_reciprocals(Expression root) {
  return root.graph->rewrite(root, [](Expression vertex, const Expressions& arguments) {
    const bool is_hoisted = vertex->op == Op::divide && arguments[0]->per_row &&
                            arguments[0]->varies &&
                            !(arguments[1]->per_row && arguments[1]->varies);
    return is_hoisted ? arguments[0] * (1 / arguments[1]) : vertex.graph->like(vertex, arguments);
  });
}

/// Where the rows need log(1 + exp(x)) of both u and -u, as a binomial's do, derives one from the
/// other.
Expression with_shared_softplus(Expression root) {
  Graph& graph = *root.graph;
  std::set<Expression> arguments;
  for (const Expression vertex : graph.below({&root, 1})) {
    if (vertex->op == Op::log1p_exp && vertex->per_row) {
      arguments.insert(vertex[0]);
    }
  }
  return graph.rewrite(root, [&](Expression vertex, const Expressions& changed) {
    if (vertex->op == Op::log1p_exp && vertex[0]->op == Op::negate &&
        arguments.contains(vertex[0][0])) {
      return call(Op::log1p_exp, changed[0][0]) - changed[0][0];
    }
    return graph.like(vertex, changed);
  });
}

/// Adds one result for each row of an expression.
void add_rows(Expression expression, Outputs& outputs) {
  Graph& graph = *expression.graph;
  std::vector<double> numbers(graph.column(expression->row_column).size());
  const bool is_short = is_written_out(expression, numbers.size());
  std::iota(numbers.begin(), numbers.end(), static_cast<double>(outputs.results.size()));
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    outputs.results.push_back(is_short ? graph.in_row(expression, row) : graph.constant(0));
  }
  if (!is_short) {
    outputs.scatters.push_back(
        graph.apply(Op::scatter, {expression}, graph.add_column(std::move(numbers))));
  }
}

}  // namespace

kernels::Program lower_formulas(std::span<const Formula> formulas, Rounding rounding) {
  Graph graph;
  Outputs outputs;
  for (const Formula& formula : formulas) {
    Expression root = with_short_sums_written_out(graph.add(formula));
    if (root->per_row) {
      add_rows(root, outputs);
    } else {
      outputs.results.push_back(rounding == Rounding::relaxed ? with_dot_products(root) : root);
    }
  }
  return lower(graph, outputs, {.relaxed = rounding == Rounding::relaxed});
}

bool has_gradient(const Formula& log_density) {
  Graph graph;
  return has_gradient(graph.add(log_density));
}

kernels::Program lower_gradient(const Formula& log_density, int variables,
                                const GradientOptions& options) {
  Graph graph;
  const Expression value = with_reciprocals(
      with_dot_products(with_short_sums_written_out(collapse_sums(graph.add(log_density)))));
  // The value keeps both terms as they are, since their difference would lose the digits of a small
  // one.
  const Expression differentiated = with_shared_softplus(value);
  auto [partials, scatters] = differentiate(differentiated, variables, 1);
  partials.insert(partials.begin(), options.with_value ? value : graph.constant(0));
  return lower(graph, {std::move(partials), std::move(scatters)},
               {.relaxed = true, .single_precision = options.single_precision});
}

}  // namespace tallywalk
