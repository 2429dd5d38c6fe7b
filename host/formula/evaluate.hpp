// Evaluates a formula over any kind of value: doubles, lines, intervals.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <limits>

#include "host/formula/formula.hpp"

namespace tallywalk {

/// An algebra names its `Value`, and has `constant(double)`, `variable(int)` and
/// `apply(Op, a, b, c)`, whose arguments past the operation's arity mean nothing.
template <class Algebra>
class Evaluation {
 public:
  using Value = typename Algebra::Value;

  /// Evaluates the subtree that was pushed last, which is all of a finished formula.
  Evaluation(const Formula& formula, const Algebra& algebra)
      : formula_(formula),
        algebra_(algebra),
        first_(formula.nodes().back().first),
        values_(formula.nodes().size() - first_) {
    for (int index = first_; index < std::ssize(formula.nodes()); ++index) {
      const Node& node = formula.nodes()[index];
      if (!node.per_row) {
        value(index) = is_reduction(node.op) ? reduce(node) : compute(node, 0);
      }
    }
  }

  const Value& result() const { return values_.back(); }

 private:
  Value& value(int index) { return values_[index - first_]; }

  Value compute(const Node& node, std::size_t row) {
    switch (node.op) {
      case Op::constant:
        return algebra_.constant(node.value);
      case Op::column:
        return algebra_.constant(formula_.data()->columns[node.slot][row]);
      case Op::variable:
        return algebra_.variable(node.slot);
      case Op::indexed:
        return algebra_.variable(static_cast<int>(formula_.data()->columns[node.slot][row]));
      default:
        const auto [a, b, c] = node.arguments;
        return algebra_.apply(node.op, value(a), value(b), value(c));
    }
  }

  Value reduce(const Node& reduction) {
    const int term = reduction.arguments[0];
    const bool is_sum = reduction.op == Op::sum;
    // The nodes of inner reductions are left out, since their columns may be shorter.
    boost::container::small_vector<int, 48> per_row;
    for (int index = term; index >= reduction.first; --index) {
      if (const Node& node = formula_.nodes()[index]; node.per_row) {
        per_row.push_back(index);
      } else {
        index = node.first;
      }
    }
    std::reverse(per_row.begin(), per_row.end());
    Value total = algebra_.constant(is_sum ? 0 : -std::numeric_limits<double>::infinity());
    for (std::size_t row = 0, rows = formula_.rows(reduction); row < rows; ++row) {
      for (const int index : per_row) {
        value(index) = compute(formula_.nodes()[index], row);
      }
      total = algebra_.apply(is_sum ? Op::add : Op::max, total, value(term), total);
    }
    return total;
  }

  const Formula& formula_;
  const Algebra& algebra_;
  int first_;
  boost::container::small_vector<Value, 48> values_;
};

template <class Algebra>
typename Algebra::Value evaluate(const Formula& formula, const Algebra& algebra) {
  return Evaluation<Algebra>(formula, algebra).result();
}

}  // namespace tallywalk
