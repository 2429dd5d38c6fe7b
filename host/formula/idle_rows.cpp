#include "host/formula/idle_rows.hpp"

#include <algorithm>

namespace tallywalk {
namespace {

/// Pushes `nodes` onto `copy`. With a `first_column`, columns become the variables from that slot.
void push_all(std::span<const Node> nodes, Formula& copy, std::optional<int> first_column = {}) {
  for (const Node& node : nodes) {
    if (node.op == Op::column && first_column) {
      copy.push_variable(*first_column + node.slot);
    } else {
      copy.push_like(node);
    }
  }
}

bool is_sum(const Node& node) {
  return node.op == Op::sum;
}

/// The size of one row's terms in all the sums, or nothing if there is no sum or one holds another.
std::optional<Formula> size_of_row(const Formula& formula, int first_column) {
  const std::span<const Node> nodes = formula.nodes();
  if (std::ranges::none_of(nodes, is_sum)) {
    return std::nullopt;
  }
  Formula size;
  size.push_constant(0);
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (is_sum(nodes[index])) {
      const auto term = nodes.first(index).subspan(nodes[index].first);
      if (std::ranges::any_of(term, is_sum)) {
        return std::nullopt;
      }
      push_all(term, size, first_column);
      size.push(Op::abs);
      size.push(Op::add);
    }
  }
  return size;
}

}  // namespace

Formula without_idle_rows(const Formula& formula, std::span<const Interval> variables) {
  const std::optional<Formula> size = size_of_row(formula, static_cast<int>(variables.size()));
  if (!size) {
    return formula;
  }
  const auto& columns = formula.data()->columns;
  auto kept = std::make_shared<DataTable>();
  kept->columns.resize(columns.size());
  std::vector<Interval> inputs(variables.begin(), variables.end());
  for (std::size_t row = 0; row < formula.data()->rows(); ++row) {
    inputs.resize(variables.size());
    for (const std::vector<double>& column : columns) {
      inputs.push_back(Interval::point(column[row]));
    }
    if (const Interval terms = enclose(*size, inputs); terms.high != 0 || terms.maybe_undefined) {
      for (std::size_t column = 0; column < columns.size(); ++column) {
        kept->columns[column].push_back(columns[column][row]);
      }
    }
  }
  Formula copy(std::move(kept));
  push_all(formula.nodes(), copy);
  return copy;
}

}  // namespace tallywalk
