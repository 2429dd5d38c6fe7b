// Formulas as a directed acyclic graph in which equal subexpressions are one vertex. Formulas are
// rewritten, differentiated and compiled in this form.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <tuple>

#include "host/formula/formula.hpp"

namespace tallywalk {

class Graph;
struct Vertex;

/// Refers to a vertex of a graph. A vertex has a larger `id` than all of its arguments.
struct Expression {
  Graph* graph = nullptr;
  int id = 0;

  const Vertex* operator->() const;
  /// The argument in position k.
  Expression operator[](int k) const;
  /// Whether it is this constant.
  bool is(double value) const;
  /// Whether it refers to a vertex at all.
  explicit operator bool() const { return graph != nullptr; }
  bool operator==(const Expression& other) const = default;
  bool operator<(const Expression& other) const { return id < other.id; }
};

using Expressions = boost::container::small_vector<Expression, 3>;

/// Beside a formula's operations there are two more. `dot` adds up the products of its arguments in
/// pairs: a coefficient that is common to all rows, then a function of the data. `scatter` adds its
/// argument, in each row, to the result whose number its column holds.
struct Vertex {
  Op op = Op::constant;
  Expressions arguments = {};
  /// A constant's value.
  double value = 0;
  /// The number of a variable, or of one of the graph's columns, as in a `Node`.
  int slot = 0;
  /// Whether the value changes with the row, and whether a variable enters it.
  bool per_row = false;
  bool varies = false;
  /// For a vertex that is `per_row`, a column that has as many rows.
  int row_column = 0;

  bool is_constant() const { return op == Op::constant; }
  /// Whether it changes with the row but is known before any variable is.
  bool is_data() const { return per_row && !varies; }
};

class Graph {
 public:
  using Filter = std::function<bool(Expression)>;
  /// Gives the replacement of a vertex, given those of its arguments.
  using Rule = std::function<Expression(Expression original, const Expressions& arguments)>;

  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Expression constant(double value) { return intern({.value = value}); }
  Expression variable(int slot) { return intern({.op = Op::variable, .slot = slot}); }
  /// Applies an operation exactly as written, and folds it if no variable or column enters.
  Expression apply(Op op, const Expressions& arguments, int slot = 0);
  /// The operation of `original` on other arguments.
  Expression like(Expression original, const Expressions& arguments);

  /// Adds a column, unless an equal one was added before, and returns its number.
  int add_column(std::vector<double> values);
  /// The graph's number for a column of a table, which it keeps alive.
  int column_of(const std::shared_ptr<const DataTable>& table, int number);
  std::span<const double> column(int number) const;

  /// Adds a formula, with `variables[k]` in place of its variable k if any are given.
  Expression add(const Formula& formula, std::span<const Expression> variables = {});
  /// Writes an expression out as a tree, which repeats whatever it shares.
  Formula formula(Expression root);
  /// The number of nodes in that tree.
  double tree_size(Expression root);

  /// The roots and the vertices below them, arguments first. It looks only below the vertices that
  /// pass `enters`, if that is given.
  std::vector<Expression> below(std::span<const Expression> roots, const Filter& enters = {});
  /// Replaces each of those vertices by a rule, from the leaves up, and returns the new roots. A
  /// vertex that does not pass `enters` stays as it is.
  std::vector<Expression> rewrite(std::span<const Expression> roots, const Rule& rule,
                                  const Filter& enters = {});
  Expression rewrite(Expression root, const Rule& rule, const Filter& enters = {}) {
    return rewrite({&root, 1}, rule, enters)[0];
  }

  /// The value of an expression in one row.
  Expression in_row(Expression root, std::size_t row);
  /// The values, in the first `rows` rows, of an expression that no variable enters.
  std::vector<double> values(Expression root, std::size_t rows);

  std::size_t size() const { return vertices_.size(); }
  const Vertex& vertex(int id) const { return vertices_[id]; }

 private:
  struct Column {
    std::shared_ptr<const DataTable> table;
    int number;
  };
  using Key = std::tuple<Op, int, std::uint64_t, Expressions>;

  Expression intern(Vertex vertex);
  std::shared_ptr<const DataTable> table_for(std::map<int, int>& numbers) const;

  std::deque<Vertex> vertices_;
  std::map<Key, int> ids_;
  std::vector<Column> columns_;
  /// The numbers of the columns that `add_column` made.
  std::vector<int> added_;
};

inline const Vertex* Expression::operator->() const {
  return &graph->vertex(id);
}

inline Expression Expression::operator[](int k) const {
  return (*this)->arguments[k];
}

inline bool Expression::is(double value) const {
  return (*this)->is_constant() && (*this)->value == value;
}

inline bool is_per_row(Expression expression) {
  return expression->per_row;
}

/// Applies an operation exactly as written.
template <class... Others>
Expression call(Op op, Expression first, Others... others) {
  return first.graph->apply(op, {first, others...});
}

// These operators leave out terms of 0, factors of 1 and double negations.
Expression operator-(Expression a);
Expression operator+(Expression a, Expression b);
Expression operator-(Expression a, Expression b);
Expression operator*(Expression a, Expression b);
Expression operator/(Expression a, Expression b);

// clang-format off
inline Expression operator+(Expression a, double b) { return a + a.graph->constant(b); }
inline Expression operator-(Expression a, double b) { return a - a.graph->constant(b); }
inline Expression operator-(double a, Expression b) { return b.graph->constant(a) - b; }
inline Expression operator*(double a, Expression b) { return b.graph->constant(a) * b; }
inline Expression operator/(double a, Expression b) { return b.graph->constant(a) / b; }
inline Expression power(Expression a, double b) { return b == 1 ? a : call(Op::power, a, a.graph->constant(b)); }
// clang-format on

/// a*b, but 0 where a is 0, whatever b is.
Expression multiply_no_nan(Expression a, Expression b);

}  // namespace tallywalk
