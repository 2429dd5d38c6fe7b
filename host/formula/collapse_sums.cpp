#include "host/formula/collapse_sums.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace tallywalk {
namespace {

/// Limits on the search: the nodes of one sum, and the values in the columns of one linear form.
constexpr int most_nodes = 2048;
constexpr std::size_t most_values = std::size_t{1} << 24;

/// The extra digits absorb the cancellation among columns with large offsets.
using Column = std::vector<long double>;

/// Multiplies or divides by a subtree that is the same in every row.
struct Factor {
  Op op;
  int node;
};
using Factors = std::vector<Factor>;

/// In each row, the factors times that row of the column.
struct Part {
  Factors factors;
  Column column;
};
using LinearForm = std::vector<Part>;

/// The factors times a subtree, with a sign.
struct Summand {
  int node;
  Factors factors = {};
  bool negated = false;
};

long double dot(const Column& a, const Column& b) {
  long double total = 0;
  for (std::size_t row = 0; row < a.size(); ++row) {
    total += a[row] * b[row];
  }
  return total;
}

/// R, by rows, with |A v| = |R v| for the matrix A of the form's columns. Modified Gram-Schmidt is
/// backward stable in R, whereas expanding the square would lose half the digits.
std::vector<std::vector<double>> triangle_of(LinearForm form) {
  std::vector<std::vector<double>> triangle;
  for (std::size_t k = 0; k < form.size(); ++k) {
    const Column& pivot = form[k].column;
    const long double square = dot(pivot, pivot);
    std::vector<double>& row = triangle.emplace_back(form.size());
    for (std::size_t j = form.size(); square > 0 && j-- > k;) {
      const long double share = dot(pivot, form[j].column) / square;
      row[j] = static_cast<double>(share * std::sqrt(square));
      std::ranges::transform(form[j].column, pivot, form[j].column.begin(),
                             [&](long double a, long double b) { return a - share * b; });
    }
  }
  return triangle;
}

class Collapse {
 public:
  explicit Collapse(const Formula& formula)
      : nodes_(formula.nodes()),
        data_(*formula.data()),
        result_(std::shared_ptr<const DataTable>(std::shared_ptr<void>(), &data_)) {}

  /// Sums within a sum stay as they are.
  Formula result() && {
    std::vector<int> outer_sum_at(nodes_.size(), -1);
    for (int index = 0; index < std::ssize(nodes_); ++index) {
      if (nodes_[index].op == Op::sum && index - nodes_[index].first <= most_nodes) {
        outer_sum_at[nodes_[index].first] = index;
      }
    }
    for (int index = 0; index < std::ssize(nodes_); ++index) {
      if (outer_sum_at[index] < 0) {
        push_like(nodes_[index]);
      } else {
        index = outer_sum_at[index];
        push_sum(index - 1);
      }
    }
    return std::move(result_);
  }

 private:
  std::span<const Node> subtree(int root) const {
    return nodes_.subspan(nodes_[root].first, root + 1 - nodes_[root].first);
  }

  bool has_variable(int root) const {
    return std::ranges::count(subtree(root), Op::variable, &Node::op) > 0;
  }

  void push_like(const Node& node) {
    switch (node.op) {
      case Op::constant:
        return result_.push_constant(node.value);
      case Op::variable:
        return result_.push_variable(node.slot);
      case Op::column:
        return result_.push_column(node.slot);
      default:
        return result_.push(node.op);
    }
  }

  void copy(int root) {
    for (const Node& node : subtree(root)) {
      push_like(node);
    }
  }

  /// Takes signs and common factors out of a sum's term, and splits it at its additions.
  std::vector<Summand> summands(int term) const {
    std::vector<Summand> found;
    for (std::vector<Summand> open = {{term}}; !open.empty();) {
      Summand next = std::move(open.back());
      open.pop_back();
      const Node& node = nodes_[next.node];
      auto [a, b, unused] = node.arguments;
      if (node.op == Op::multiply && !nodes_[a].per_row) {
        std::swap(a, b);
      }
      if (node.per_row && (node.op == Op::add || node.op == Op::subtract)) {
        open.push_back({b, next.factors, next.negated != (node.op == Op::subtract)});
        open.push_back({a, next.factors, next.negated});
      } else if (node.per_row && node.op == Op::negate) {
        open.push_back({a, next.factors, !next.negated});
      } else if (node.per_row && (node.op == Op::multiply || node.op == Op::divide) &&
                 !nodes_[b].per_row) {
        next.factors.push_back({node.op, b});
        open.push_back({a, next.factors, next.negated});
      } else {
        found.push_back(std::move(next));
      }
    }
    return found;
  }

  /// The values of a subtree of the data alone, if they are all finite.
  std::optional<Column> column_of(int root) const {
    if (has_variable(root)) {
      return std::nullopt;
    }
    const int first = nodes_[root].first;
    std::vector<double> values(root + 1 - first);
    Column column(data_.rows());
    for (std::size_t row = 0; row < column.size(); ++row) {
      for (int k = 0; k < std::ssize(values); ++k) {
        const Node& node = nodes_[first + k];
        const auto [a, b, c] = node.arguments;
        values[k] =
            node.op == Op::constant ? node.value
            : node.op == Op::column
                ? data_.columns[node.slot][row]
                : operation(node.op).apply(values[a - first], values[b - first], values[c - first]);
      }
      column[row] = values.back();
    }
    const bool is_finite = std::isfinite(static_cast<double>(dot(column, column)));
    return is_finite ? std::optional(std::move(column)) : std::nullopt;
  }

  /// The form of a summand: a factor alone, a column, or a form weighted by a column.
  std::optional<LinearForm> parts_of(int root) const {
    const Node& node = nodes_[root];
    if (!node.per_row) {
      return LinearForm{{{{Op::multiply, root}}, Column(data_.rows(), 1)}};
    }
    if (auto column = column_of(root)) {
      return LinearForm{{{}, std::move(*column)}};
    }
    auto [a, b, unused] = node.arguments;
    if (node.op == Op::multiply && !has_variable(a)) {
      std::swap(a, b);
    }
    const auto weights =
        node.op == Op::multiply || node.op == Op::divide ? column_of(b) : std::nullopt;
    if (!weights || (node.op == Op::divide && std::ranges::count(*weights, 0) > 0)) {
      return std::nullopt;
    }
    auto form = linear_form(a);
    for (std::size_t k = 0; form && k < form->size(); ++k) {
      Column& column = (*form)[k].column;
      std::ranges::transform(column, *weights, column.begin(), [&](long double x, long double w) {
        return node.op == Op::multiply ? x * w : x / w;
      });
    }
    return form;
  }

  std::optional<LinearForm> linear_form(int root) const {
    LinearForm form;
    for (const Summand& summand : summands(root)) {
      std::optional<LinearForm> parts = parts_of(summand.node);
      if (!parts || (form.size() + parts->size()) * data_.rows() > most_values) {
        return std::nullopt;
      }
      for (Part& part : *parts) {
        part.factors.insert(part.factors.end(), summand.factors.begin(), summand.factors.end());
        if (summand.negated) {
          std::ranges::transform(part.column, part.column.begin(), std::negate());
        }
        form.push_back(std::move(part));
      }
    }
    return form;
  }

  void apply_factors(const Factors& factors) {
    for (const auto [op, node] : factors) {
      copy(node);
      result_.push(op);
    }
  }

  /// The sum of each part's factors times its weight. Leaves out parts of weight 0.
  void push_combination(const LinearForm& form, const std::vector<double>& weights) {
    int pushed = 0;
    for (std::size_t k = 0; k < form.size(); ++k) {
      if (weights[k] != 0 || (pushed == 0 && k + 1 == form.size())) {
        result_.push_constant(weights[k]);
        apply_factors(form[k].factors);
        if (pushed++ > 0) {
          result_.push(Op::add);
        }
      }
    }
  }

  /// The sum over the rows of one summand, without its factors.
  void push_total(int root) {
    const Node& node = nodes_[root];
    const auto [base, exponent, unused] = node.arguments;
    const bool is_square =
        node.op == Op::power && nodes_[exponent].op == Op::constant && nodes_[exponent].value == 2;
    if (const auto form = parts_of(root)) {
      std::vector<double> totals(form->size());
      std::ranges::transform(*form, totals.begin(), [](const Part& part) {
        return static_cast<double>(dot(part.column, Column(part.column.size(), 1)));
      });
      push_combination(*form, totals);
    } else if (const auto inner = is_square ? linear_form(base) : std::nullopt;
               inner && inner->size() < data_.rows()) {
      result_.push_constant(0);
      for (const std::vector<double>& row : triangle_of(*inner)) {
        push_combination(*inner, row);
        result_.push_constant(2);
        result_.push(Op::power);
        result_.push(Op::add);
      }
    } else {
      copy(root);
      result_.push(Op::sum);
    }
  }

  void push_sum(int term) {
    result_.push_constant(0);
    for (const Summand& summand : summands(term)) {
      push_total(summand.node);
      apply_factors(summand.factors);
      result_.push(summand.negated ? Op::subtract : Op::add);
    }
  }

  std::span<const Node> nodes_;
  const DataTable& data_;
  Formula result_;
};

}  // namespace

Formula collapse_sums(const Formula& formula) {
  return formula.data() == nullptr ? formula : Collapse(formula).result();
}

}  // namespace tallywalk
