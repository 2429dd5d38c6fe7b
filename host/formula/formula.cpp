#include "host/formula/formula.hpp"

#include <algorithm>

#include "host/formula/evaluate.hpp"

namespace tallywalk {
namespace {

struct Doubles {
  using Value = double;
  std::span<const double> variables;
  std::span<const Operation> table = operations();

  static double constant(double value) { return value; }
  double variable(int slot) const { return variables[slot]; }
  double apply(Op op, double a, double b, double c) const {
    return table[static_cast<std::size_t>(op)].apply(a, b, c);
  }
};

bool is_variable(const Node& node) {
  return node.op == Op::variable || node.op == Op::indexed;
}

}  // namespace

void Formula::push_leaf(Node leaf) {
  leaf.first = static_cast<int>(nodes_.size());
  nodes_.push_back(leaf);
}

void Formula::push_constant(double value) {
  push_leaf({.op = Op::constant, .value = value});
}

void Formula::push_variable(int slot) {
  push_leaf({.op = Op::variable, .slot = slot});
}

void Formula::push_column(int slot) {
  push_leaf({.op = Op::column, .slot = slot, .per_row = true});
}

void Formula::push_like(const Node& node) {
  if (operation(node.op).arity > 0) {
    push(node.op, node.slot);
  } else {
    push_leaf({.op = node.op,
               .value = node.value,
               .slot = node.slot,
               .per_row = node.op == Op::column || node.op == Op::indexed});
  }
}

void Formula::push(Op op, int slot) {
  const int last = static_cast<int>(nodes_.size()) - 1;
  Node node{.op = op, .arguments = {last, last, last}, .slot = slot, .first = last + 1};
  bool foldable = true;
  for (int k = operation(op).arity - 1; k >= 0; --k) {
    const Node& argument = nodes_[node.first - 1];
    node.arguments[k] = node.first - 1;
    node.first = argument.first;
    node.per_row |= argument.per_row;
    foldable &= argument.op == Op::constant;
  }
  if (is_reduction(op)) {
    node.per_row = false;
    foldable = std::none_of(nodes_.begin() + node.first, nodes_.end(), is_variable);
  }
  nodes_.push_back(node);
  if (foldable) {
    const double value = evaluate(*this, Doubles{});
    nodes_.resize(node.first);
    push_constant(value);
  }
}

std::size_t Formula::rows(const Node& reduction) const {
  return data_->columns.empty() ? 0 : data_->columns[reduction.slot].size();
}

double Formula::cost() const {
  double total = 0;
  // The rows of the enclosing reductions, of which each begins at a `first`.
  std::vector<std::pair<int, double>> enclosing;
  for (int index = static_cast<int>(nodes_.size()) - 1; index >= 0; --index) {
    std::erase_if(enclosing, [&](const auto& reduction) { return reduction.first > index; });
    const Node& node = nodes_[index];
    total += node.per_row && !enclosing.empty() ? enclosing.back().second : 1;
    if (is_reduction(node.op)) {
      enclosing.emplace_back(node.first, rows(node));
    }
  }
  return total;
}

bool Formula::depends_on(int variable) const {
  return std::ranges::any_of(nodes_, [&](const Node& node) {
    return node.op == Op::indexed ? std::ranges::count(data_->columns[node.slot], variable) > 0
                                  : node.op == Op::variable && node.slot == variable;
  });
}

std::optional<double> Formula::constant() const {
  return nodes_.back().op == Op::constant ? std::optional(nodes_.back().value) : std::nullopt;
}

Formula Formula::given(int first, std::span<const double> values) const {
  Formula result(data_);
  result.nodes_.reserve(nodes_.size());
  for (const Node& node : nodes_) {
    if (node.op == Op::variable && node.slot >= first) {
      result.push_constant(values[node.slot - first]);
    } else {
      result.push_like(node);
    }
  }
  return result;
}

double Formula::operator()(std::span<const double> variables) const {
  return evaluate(*this, Doubles{variables});
}

}  // namespace tallywalk
