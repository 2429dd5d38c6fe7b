// A formula with its names resolved and its constants folded.
#pragma once

#include <array>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "host/formula/operations.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

struct Node {
  Op op = Op::constant;
  /// The positions of the arguments. Those past the operation's arity repeat the last one.
  std::array<int, 3> arguments = {};
  /// A constant's value.
  double value = 0;
  /// The number of a variable or of a column. A reduction covers as many rows as this column has.
  int slot = 0;
  /// The node's subtree is the nodes from this one up to the node itself.
  int first = 0;
  /// Whether the value changes with the row of the enclosing sum.
  bool per_row = false;
};

/// A tree stored with arguments before their operation, so that no pass over it needs recursion.
/// The columns of a model with groups differ in length: some have a row for each group. Such a
/// formula may also have a root that is `per_row`, and then stands for one value in each row.
class Formula {
 public:
  explicit Formula(std::shared_ptr<const DataTable> data = {}) : data_(std::move(data)) {}

  void push_constant(double value);
  void push_variable(int slot);
  void push_column(int slot);
  /// Applies `op` to the last subtrees pushed, and folds it if no variable enters.
  void push(Op op, int slot = 0);
  /// Pushes a leaf or an operation that is like `node`.
  void push_like(const Node& node);

  /// The root comes last.
  std::span<const Node> nodes() const { return nodes_; }
  /// The table that holds the columns, or null if the study has no data.
  const DataTable* data() const { return data_.get(); }
  const std::shared_ptr<const DataTable>& shared_data() const { return data_; }
  /// The number of rows that a reduction covers.
  std::size_t rows(const Node& reduction) const;
  /// The operations in one evaluation.
  double cost() const;
  bool depends_on(int variable) const;
  /// The value, if no variable enters.
  std::optional<double> constant() const;

  /// A copy with `values` in place of the variables from slot `first` on, folded again.
  Formula given(int first, std::span<const double> values) const;

  double operator()(std::span<const double> variables) const;
  double operator()(std::initializer_list<double> variables) const {
    return (*this)(std::span(variables.begin(), variables.size()));
  }

 private:
  void push_leaf(Node leaf);

  std::vector<Node> nodes_;
  std::shared_ptr<const DataTable> data_;
};

}  // namespace tallywalk
