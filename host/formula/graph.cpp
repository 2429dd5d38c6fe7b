#include "host/formula/graph.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>
#include <numeric>

namespace tallywalk {
namespace {

bool uses_column(Op op) {
  return op == Op::column || op == Op::indexed || is_reduction(op);
}

/// The position of a vertex in a list that `Graph::below` gave.
std::size_t position(const std::vector<Expression>& order, Expression vertex) {
  return std::lower_bound(order.begin(), order.end(), vertex) - order.begin();
}

}  // namespace

Expression Graph::intern(Vertex vertex) {
  const auto [entry, is_new] = ids_.try_emplace(
      {vertex.op, vertex.slot, std::bit_cast<std::uint64_t>(vertex.value), vertex.arguments},
      static_cast<int>(vertices_.size()));
  if (is_new) {
    vertex.per_row = vertex.op == Op::column || vertex.op == Op::indexed;
    vertex.varies = vertex.op == Op::variable || vertex.op == Op::indexed;
    vertex.row_column = vertex.slot;
    for (const Expression argument : vertex.arguments) {
      vertex.varies |= argument->varies;
      if (argument->per_row && !is_reduction(vertex.op) && vertex.op != Op::scatter) {
        vertex.per_row = true;
        vertex.row_column = argument->row_column;
      }
    }
    vertices_.push_back(std::move(vertex));
  }
  return {this, entry->second};
}

Expression Graph::apply(Op op, const Expressions& arguments, int slot) {
  if (is_reduction(op) && !arguments[0]->varies) {
    const std::vector<double> terms = values(arguments[0], column(slot).size());
    const auto larger = [](double a, double b) { return operation(Op::max).apply(a, b, b); };
    return constant(op == Op::sum
                        ? static_cast<double>(std::accumulate(terms.begin(), terms.end(), 0.0L))
                        : std::accumulate(terms.begin(), terms.end(), -HUGE_VAL, larger));
  }
  if (operation(op).apply != nullptr &&
      std::ranges::all_of(arguments, [](Expression a) { return a->is_constant(); })) {
    const auto value = [&](std::size_t k) {
      return arguments[std::min(k, arguments.size() - 1)]->value;
    };
    return constant(operation(op).apply(value(0), value(1), value(2)));
  }
  if (op == Op::choose && arguments[0]->is_constant() && !std::isnan(arguments[0]->value)) {
    return arguments[arguments[0]->value != 0 ? 1 : 2];
  }
  return intern({.op = op, .arguments = arguments, .slot = slot});
}

Expression Graph::like(Expression original, const Expressions& arguments) {
  return arguments == original->arguments ? original
                                          : apply(original->op, arguments, original->slot);
}

int Graph::add_column(std::vector<double> values) {
  for (const int number : added_) {
    if (std::ranges::equal(column(number), values)) {
      return number;
    }
  }
  auto table = std::make_shared<DataTable>(DataTable{.names = {""}, .columns = {}});
  table->columns.push_back(std::move(values));
  return added_.emplace_back(column_of(table, 0));
}

int Graph::column_of(const std::shared_ptr<const DataTable>& table, int number) {
  const auto found = std::ranges::find_if(columns_, [&](const Column& known) {
    return known.number == number && known.table == table;
  });
  if (found != columns_.end()) {
    return static_cast<int>(found - columns_.begin());
  }
  columns_.push_back({table, number});
  return static_cast<int>(columns_.size() - 1);
}

std::span<const double> Graph::column(int number) const {
  const auto& columns = columns_[number].table->columns;
  return columns.empty() ? std::span<const double>() : columns[columns_[number].number];
}

Expression Graph::add(const Formula& formula, std::span<const Expression> variables) {
  std::vector<Expression> added;
  for (const Node& node : formula.nodes()) {
    if (node.op == Op::variable && !variables.empty()) {
      added.push_back(variables[node.slot]);
      continue;
    }
    Expressions arguments;
    for (int k = 0; k < operation(node.op).arity; ++k) {
      arguments.push_back(added[node.arguments[k]]);
    }
    const int slot = uses_column(node.op) ? column_of(formula.shared_data(), node.slot) : node.slot;
    added.push_back(node.op == Op::constant ? constant(node.value)
                                            : apply(node.op, arguments, slot));
  }
  return added.back();
}

/// A table with the columns that are the keys of `numbers`, whose values become their numbers in
/// it. Columns are copied only if they come from several tables.
std::shared_ptr<const DataTable> Graph::table_for(std::map<int, int>& numbers) const {
  if (numbers.empty()) {
    return nullptr;
  }
  const auto& first = columns_[numbers.begin()->first].table;
  const bool is_shared = std::ranges::all_of(
      numbers, [&](const auto& entry) { return columns_[entry.first].table == first; });
  DataTable copy{.names = {}, .columns = {}, .file = first->file, .lines = first->lines};
  for (auto& [own, number] : numbers) {
    const auto& [table, original] = columns_[own];
    number = is_shared ? original : static_cast<int>(copy.columns.size());
    if (!is_shared) {
      copy.names.push_back(original < std::ssize(table->names) ? table->names[original] : "");
      copy.columns.emplace_back(column(own).begin(), column(own).end());
    }
  }
  return is_shared ? first : std::make_shared<const DataTable>(std::move(copy));
}

Formula Graph::formula(Expression root) {
  std::map<int, int> numbers;
  for (const Expression vertex : below({&root, 1})) {
    assert(vertex->op != Op::dot && vertex->op != Op::scatter);
    if (uses_column(vertex->op)) {
      numbers[vertex->slot] = 0;
    }
  }
  Formula result(table_for(numbers));
  // Each entry is a vertex, and how many of its arguments have been written.
  for (std::vector<std::pair<Expression, std::size_t>> open = {{root, 0}}; !open.empty();) {
    const auto [vertex, written] = open.back();
    if (written < vertex->arguments.size()) {
      ++open.back().second;
      open.emplace_back(vertex->arguments[written], 0);
    } else {
      const int slot = uses_column(vertex->op) ? numbers[vertex->slot] : vertex->slot;
      result.push_like({.op = vertex->op, .value = vertex->value, .slot = slot});
      open.pop_back();
    }
  }
  return result;
}

double Graph::tree_size(Expression root) {
  const std::vector<Expression> order = below({&root, 1});
  std::vector<double> sizes(order.size(), 1);
  for (std::size_t k = 0; k < order.size(); ++k) {
    for (const Expression argument : order[k]->arguments) {
      sizes[k] += sizes[position(order, argument)];
    }
  }
  return sizes.back();
}

std::vector<Expression> Graph::below(std::span<const Expression> roots, const Filter& enters) {
  std::vector<bool> seen(size());
  std::vector<Expression> found;
  for (std::vector<Expression> open(roots.begin(), roots.end()); !open.empty();) {
    const Expression vertex = open.back();
    open.pop_back();
    if (!seen[vertex.id]) {
      seen[vertex.id] = true;
      found.push_back(vertex);
      if (!enters || enters(vertex)) {
        open.insert(open.end(), vertex->arguments.begin(), vertex->arguments.end());
      }
    }
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::vector<Expression> Graph::rewrite(std::span<const Expression> roots, const Rule& rule,
                                       const Filter& enters) {
  const std::vector<Expression> order = below(roots, enters);
  std::vector<Expression> replaced = order;
  const auto replacement = [&](Expression vertex) { return replaced[position(order, vertex)]; };
  for (std::size_t k = 0; k < order.size(); ++k) {
    if (!enters || enters(order[k])) {
      Expressions arguments = order[k]->arguments;
      std::ranges::transform(arguments, arguments.begin(), replacement);
      replaced[k] = rule(order[k], arguments);
    }
  }
  std::vector<Expression> results(roots.size());
  std::ranges::transform(roots, results.begin(), replacement);
  return results;
}

Expression Graph::in_row(Expression root, std::size_t row) {
  const auto rule = [&](Expression vertex, const Expressions& arguments) {
    if (!arguments.empty()) {
      return like(vertex, arguments);
    }
    const double cell = column(vertex->slot)[row];
    return vertex->op == Op::column ? constant(cell) : variable(static_cast<int>(cell));
  };
  return rewrite(root, rule, is_per_row);
}

std::vector<double> Graph::values(Expression root, std::size_t rows) {
  assert(!root->varies);
  const std::vector<Expression> order = below({&root, 1});
  // The rows go by in blocks, so that each vertex is looked up once for many of them.
  constexpr std::size_t block = 128;
  std::vector<double> blocks(order.size() * block);
  std::vector<double> result(rows);
  for (std::size_t first = 0; first < rows; first += block) {
    const std::size_t count = std::min(block, rows - first);
    for (std::size_t k = 0; k < order.size(); ++k) {
      const Vertex& own = vertex(order[k].id);
      double* to = &blocks[k * block];
      const auto argument = [&](std::size_t j) {
        return &blocks[position(order, own.arguments[std::min(j, own.arguments.size() - 1)]) *
                       block];
      };
      if (own.op == Op::constant) {
        std::fill_n(to, count, own.value);
      } else if (own.op == Op::column) {
        std::copy_n(&column(own.slot)[first], count, to);
      } else {
        const auto compute = operation(own.op).apply;
        const double* from[] = {argument(0), argument(1), argument(2)};
        for (std::size_t row = 0; row < count; ++row) {
          to[row] = compute(from[0][row], from[1][row], from[2][row]);
        }
      }
    }
    std::copy_n(&blocks[blocks.size() - block], count, &result[first]);
  }
  return result;
}

Expression operator-(Expression a) {
  return a->op == Op::negate ? a[0] : call(Op::negate, a);
}

Expression operator+(Expression a, Expression b) {
  return a.is(0) ? b : b.is(0) ? a : call(Op::add, a, b);
}

Expression operator-(Expression a, Expression b) {
  return b.is(0) ? a : a.is(0) ? -b : call(Op::subtract, a, b);
}

Expression operator*(Expression a, Expression b) {
  if (a.is(1) || a.is(-1)) {
    return a.is(1) ? b : -b;
  }
  return b.is(1) ? a : b.is(-1) ? -a : call(Op::multiply, a, b);
}

Expression operator/(Expression a, Expression b) {
  return b.is(1) ? a : call(Op::divide, a, b);
}

Expression multiply_no_nan(Expression a, Expression b) {
  if (a.is(0)) {
    return a;
  }
  const bool is_safe = a->is_constant() || (b->is_constant() && std::isfinite(b->value));
  return is_safe ? a * b : call(Op::multiply_no_nan, a, b);
}

}  // namespace tallywalk
