#include "host/formula/collapse_sums.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "host/base/cancellation.hpp"
#include "host/formula/affine.hpp"

namespace tallywalk {
namespace {

/// A square is left alone if its matrix would have more values or more columns than these.
constexpr std::size_t most_values = std::size_t{1} << 24;
constexpr std::size_t most_columns = 512;
constexpr std::size_t fewest_rows_to_tabulate = 200;

/// The extra digits absorb the cancellation among columns with large offsets.
using Column = std::vector<long double>;
using Triangle = std::vector<std::vector<double>>;

long double dot(const Column& a, const Column& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0L);
}

/// The first `count` rows of R, where |A v| = |R v| for the matrix A of the columns. The later
/// columns are left with what those rows do not explain. Modified Gram-Schmidt is backward stable
/// in R, whereas expanding the square would lose half the digits.
Triangle orthogonalise(std::vector<Column>& columns, std::size_t count) {
  Triangle triangle;
  for (std::size_t k = 0; k < count; ++k) {
    check_cancellation();
    const Column& pivot = columns[k];
    const long double square = dot(pivot, pivot);
    std::vector<double>& row = triangle.emplace_back(columns.size());
    for (std::size_t j = columns.size(); square > 0 && j-- > k;) {
      const long double share = dot(pivot, columns[j]) / square;
      row[j] = static_cast<double>(share * std::sqrt(square));
      std::ranges::transform(columns[j], pivot, columns[j].begin(),
                             [&](long double a, long double b) { return a - share * b; });
    }
  }
  return triangle;
}

/// The rows of a sum, divided into groups within which some expressions keep their values.
struct Groups {
  std::vector<std::vector<std::size_t>> rows;
  /// The expressions, over one row for each group.
  std::vector<Expression> expressions;
};

class Collapse {
 public:
  Collapse(Graph& graph, int row_column)
      : graph_(graph), row_column_(row_column), rows_(graph.column(row_column).size()) {}

  Expression operator()(Expression term) {
    Expression total = graph_.constant(0);
    // The terms that still visit the rows are added up first, by their coefficient.
    std::map<Expression, Expression> remaining;
    for (const Summand& summand : affine_form(term, Coefficients::same_in_every_row)) {
      if (const Expression collapsed = collapse(summand)) {
        total = collapsed.is(0) ? total : total + summand.coefficient * collapsed;
        continue;
      }
      const bool stays_inside = summand.coefficient->is_constant();
      Expression& sum = remaining[stays_inside ? graph_.constant(1) : summand.coefficient];
      const Expression part =
          stays_inside ? summand.coefficient * summand.per_row() : summand.per_row();
      sum = sum ? sum + part : part;
    }
    for (const auto& [coefficient, rest] : remaining) {
      total = total + coefficient * graph_.apply(Op::sum, {rest}, row_column_);
    }
    return total;
  }

 private:
  /// The sum of a summand without its coefficient, or nothing if it must visit the rows.
  Expression collapse(const Summand& summand) {
    if (!summand.has_rest()) {
      return graph_.apply(Op::sum, {summand.data}, row_column_);
    }
    if (summand.rest->op == Op::power && summand.rest[1].is(2)) {
      if (const Expression sum = sum_of_squares(summand.data, summand.rest[0])) {
        return sum;
      }
    }
    return sum_by_group(summand);
  }

  /// Adds up the weights of the rows in which the rest is the same.
  Expression sum_by_group(const Summand& summand) {
    const std::optional<Groups> groups = groups_of({summand.rest}, 1);
    if (!groups) {
      return {};
    }
    const std::vector<double> weights = graph_.values(summand.data, rows_);
    std::vector<double> totals;
    totals.reserve(groups->rows.size());
    for (const std::vector<std::size_t>& rows : groups->rows) {
      totals.push_back(
          std::accumulate(rows.begin(), rows.end(), 0.0,
                          [&](double sum, std::size_t row) { return sum + weights[row]; }));
    }
    const Expression column = graph_.apply(Op::column, {}, graph_.add_column(std::move(totals)));
    const Summand grouped{summand.coefficient, column, groups->expressions[0], summand.masks};
    return graph_.apply(Op::sum, {grouped.per_row()}, column->slot);
  }

  /// Groups the rows by all the columns that enter the expressions: an index with any others, or
  /// one column of many rows, such as counts. Gives nothing unless `cost` terms for each group are
  /// at most half as many as the rows.
  std::optional<Groups> groups_of(const std::vector<Expression>& expressions, std::size_t cost) {
    std::vector<Expression> leaves = graph_.below(expressions, is_per_row);
    std::erase_if(leaves, [](Expression a) { return !a->per_row || !a->arguments.empty(); });
    const bool is_one_long_column = leaves.size() == 1 && rows_ >= fewest_rows_to_tabulate;
    if (!is_one_long_column &&
        std::ranges::none_of(leaves, [](Expression a) { return a->op == Op::indexed; })) {
      return std::nullopt;
    }
    Groups groups;
    std::map<std::vector<double>, std::size_t> numbers;
    std::vector<double> key(leaves.size());
    for (std::size_t row = 0; row < rows_; ++row) {
      std::ranges::transform(leaves, key.begin(),
                             [&](Expression a) { return graph_.column(a->slot)[row]; });
      const std::size_t number = numbers.try_emplace(key, numbers.size()).first->second;
      if (2 * cost * numbers.size() > rows_) {
        return std::nullopt;
      }
      groups.rows.resize(numbers.size());
      groups.rows[number].push_back(row);
    }
    const auto by_group = [&](Expression vertex, const Expressions& arguments) {
      if (!arguments.empty()) {
        return graph_.like(vertex, arguments);
      }
      std::vector<double> cells;
      cells.reserve(groups.rows.size());
      for (const std::vector<std::size_t>& rows : groups.rows) {
        cells.push_back(graph_.column(vertex->slot)[rows[0]]);
      }
      return graph_.apply(vertex->op, {}, graph_.add_column(std::move(cells)));
    };
    groups.expressions = graph_.rewrite(expressions, by_group, is_per_row);
    return groups;
  }

  /// The data of each part, times the root of the weights, if all of it is finite.
  std::optional<std::vector<Column>> columns_of(const std::vector<Summand>& parts,
                                                Expression weight) {
    const std::vector<double> weights = graph_.values(weight, rows_);
    std::vector<Column> columns;
    for (const Summand& part : parts) {
      Column& column = columns.emplace_back(rows_);
      std::ranges::transform(graph_.values(part.data, rows_), weights, column.begin(),
                             [](long double x, long double w) { return x * std::sqrt(w); });
      if (part.masks || !std::isfinite(static_cast<double>(dot(column, column)))) {
        return std::nullopt;
      }
    }
    return columns;
  }

  /// The sum of weight * base^2, where the base is linear in functions of the data.
  Expression sum_of_squares(Expression weight, Expression base) {
    std::vector<Summand> parts = affine_form(base, Coefficients::same_in_every_row);
    const auto plain = std::ranges::stable_partition(parts, &Summand::has_rest).begin();
    std::vector<Expression> rests(plain - parts.begin());
    std::transform(parts.begin(), plain, rests.begin(),
                   [](const Summand& part) { return part.rest; });
    const std::optional<Groups> groups =
        rests.empty() ? std::nullopt : groups_of(rests, rests.size());
    if (parts.size() >= rows_ || parts.size() > most_columns ||
        parts.size() * rows_ > most_values || (!rests.empty() && !groups)) {
      return {};
    }
    std::optional<std::vector<Column>> columns = columns_of(parts, weight);
    if (!columns) {
      return {};
    }
    Expression total = groups ? squares_by_group(parts, *groups, *columns) : graph_.constant(0);
    columns->erase(columns->begin(), columns->begin() + std::ssize(rests));
    for (const std::vector<double>& row : orthogonalise(*columns, columns->size())) {
      Expression combination = graph_.constant(0);
      for (std::size_t k = 0; k < row.size(); ++k) {
        combination = combination + multiply_no_nan(graph_.constant(row[k]), plain[k].coefficient);
      }
      total = total + power(combination, 2);
    }
    return total;
  }

  /// The squares in which the parts with a rest enter: as many for each group as there are such
  /// parts. The other columns are left with their residuals within the groups.
  Expression squares_by_group(const std::vector<Summand>& parts, const Groups& groups,
                              std::vector<Column>& columns) {
    std::vector<Triangle> triangles;
    for (const std::vector<std::size_t>& rows : groups.rows) {
      std::vector<Column> own(columns.size(), Column(rows.size()));
      for (std::size_t j = 0; j < own.size(); ++j) {
        std::ranges::transform(rows, own[j].begin(),
                               [&](std::size_t row) { return columns[j][row]; });
      }
      triangles.push_back(orthogonalise(own, groups.expressions.size()));
      for (std::size_t j = 0; j < own.size(); ++j) {
        for (std::size_t k = 0; k < rows.size(); ++k) {
          columns[j][rows[k]] = own[j][k];
        }
      }
    }
    Expression squares = graph_.constant(0);
    for (std::size_t k = 0; k < groups.expressions.size(); ++k) {
      Expression combination = graph_.constant(0);
      for (std::size_t j = k; j < parts.size(); ++j) {
        std::vector<double> cells(triangles.size());
        std::ranges::transform(triangles, cells.begin(),
                               [&](const Triangle& r) { return r[k][j]; });
        const Expression column = graph_.apply(Op::column, {}, graph_.add_column(std::move(cells)));
        const Expression rest =
            j < groups.expressions.size() ? groups.expressions[j] : parts[j].rest;
        combination = combination + parts[j].coefficient * column * rest;
      }
      squares = squares + power(combination, 2);
    }
    return graph_.apply(Op::sum, {squares}, squares->row_column);
  }

  Graph& graph_;
  int row_column_;
  std::size_t rows_;
};

}  // namespace

Expression collapse_sums(Expression expression) {
  Graph& graph = *expression.graph;
  return graph.rewrite(expression, [&](Expression vertex, const Expressions& arguments) {
    return vertex->op == Op::sum ? Collapse(graph, vertex->slot)(arguments[0])
                                 : graph.like(vertex, arguments);
  });
}

Formula collapse_sums(const Formula& formula) {
  if (formula.data() == nullptr) {
    return formula;
  }
  // A tree repeats the coefficients of a square in each row of its triangle, which may be too much.
  constexpr double most_nodes = 4e6;
  Graph graph;
  const Expression collapsed = collapse_sums(graph.add(formula));
  return graph.tree_size(collapsed) > most_nodes ? formula : graph.formula(collapsed);
}

}  // namespace tallywalk
