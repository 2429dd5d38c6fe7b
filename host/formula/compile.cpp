#include "host/formula/compile.hpp"

#include <algorithm>
#include <map>

#include "host/formula/terms.hpp"

namespace tallywalk {
namespace {

using kernels::Operand;

/// Sums of fewer rows would leave most lanes idle, so they are written out term by term.
constexpr std::size_t fewest_rows_on_lanes = 48;
constexpr std::size_t most_nodes_written_out = 4096;

bool passes_small_errors_on(const Node& node, std::span<const Node> nodes) {
  if (node.op == Op::power) {
    const Node& exponent = nodes[node.arguments[1]];
    return exponent.op == Op::constant && is_small_power(exponent.value);
  }
  constexpr Op smooth[] = {Op::sum,    Op::add,    Op::subtract, Op::multiply,
                           Op::divide, Op::negate, Op::abs,      Op::exp};
  return std::ranges::count(smooth, node.op) > 0;
}

class Lowering {
 public:
  Lowering(const Formula& formula, Rounding rounding, Assembler& assembler)
      : nodes_(formula.nodes()),
        data_(formula.data()),
        assembler_(assembler),
        terms_(nodes_.size()),
        relaxed_(nodes_.size()),
        varies_(nodes_.size()),
        summed_(nodes_.size()) {
    relaxed_.back() = rounding == Rounding::relaxed;
    for (int index = std::ssize(nodes_) - 1; index >= 0; --index) {
      for (const int argument : arguments(index)) {
        relaxed_[argument] = relaxed_[index] && passes_small_errors_on(nodes_[index], nodes_);
      }
    }
  }

  Operand result() {
    for (int index = 0; index < std::ssize(nodes_); ++index) {
      varies_[index] = nodes_[index].op == Op::variable ||
                       std::ranges::any_of(arguments(index), [&](int k) { return varies_[k]; });
      if (nodes_[index].op == Op::sum) {
        terms_[index] = sum(index);
        std::fill(summed_.begin() + nodes_[index].first, summed_.begin() + index, true);
      } else if (!nodes_[index].per_row) {
        terms_[index] = compute(index, 0);
      }
    }
    return settle(assembler_, terms_.back());
  }

 private:
  std::span<const int> arguments(int index) const {
    return std::span(nodes_[index].arguments).first(operation(nodes_[index].op).arity);
  }

  Term compute(int index, std::size_t row) {
    const Node& node = nodes_[index];
    switch (node.op) {
      case Op::constant:
        return {node.value};
      case Op::column:
        return {data_->columns[node.slot][row]};
      case Op::variable:
        return Term::at(~node.slot);
      default:
        const auto [a, b, c] = node.arguments;
        return apply(assembler_, node.op, {terms_[a], terms_[b], terms_[c]}, relaxed_[index]);
    }
  }

  /// The term of a subtree in one row.
  Term in_row(int root, std::size_t row) {
    for (int index = nodes_[root].first; index <= root; ++index) {
      if (nodes_[index].per_row && !summed_[index]) {
        terms_[index] = compute(index, row);
      }
    }
    return terms_[root];
  }

  Term sum(int index) {
    const std::size_t rows = data_->rows();
    if (rows >= fewest_rows_on_lanes ||
        rows * (index - nodes_[index].first) > most_nodes_written_out) {
      return Term::at(assembler_.emit(row_sum(index)));
    }
    Term total{0};
    for (std::size_t row = 0; row < rows; ++row) {
      const Term term = in_row(index - 1, row);
      total = row == 0 ? term : apply(assembler_, Op::add, {total, term}, relaxed_[index]);
    }
    return total;
  }

  /// What is being built for one sum on lanes.
  struct Body {
    Assembler assembler;
    kernels::RowSum sum;
    /// By node.
    std::map<int, Term> terms;
  };

  /// A subtree of the data alone becomes a column, and one without the data an argument.
  Term operand(Body& body, int index) {
    if (nodes_[index].per_row && varies_[index]) {
      return body.terms.at(index);
    }
    if (nodes_[index].per_row) {
      std::vector<double> column(body.sum.stride);
      for (std::size_t row = 0; row < column.size(); ++row) {
        column[row] = row < body.sum.rows ? in_row(index, row).coefficient : column[0];
      }
      const auto place = ~static_cast<Operand>(body.sum.columns.size() / column.size());
      body.sum.columns.insert(body.sum.columns.end(), column.begin(), column.end());
      return Term::at(place);
    }
    if (terms_[index].is_constant()) {
      return terms_[index];
    }
    body.sum.arguments.push_back(settle(assembler_, terms_[index]));
    return Term::at(body.assembler.preset());
  }

  kernels::RowSum row_sum(int root) {
    constexpr std::size_t block = kernels::block_points;
    Body body{.sum = {.rows = data_->rows(), .stride = (data_->rows() / block + 1) * block}};
    const Term total = Term::at(body.assembler.preset());
    for (int index = nodes_[root].first; index < root; ++index) {
      if (nodes_[index].per_row && varies_[index] && !summed_[index]) {
        std::array<Term, 3> operands = {};
        std::ranges::transform(arguments(index), operands.begin(),
                               [&](int argument) { return operand(body, argument); });
        body.terms[index] = apply(body.assembler, nodes_[index].op, operands, relaxed_[index]);
      }
    }
    const Term added =
        apply(body.assembler, Op::add, {total, operand(body, root - 1)}, relaxed_[root]);
    kernels::Program program = std::move(body.assembler).finish({added.factor[0]});
    program.instructions.back().to = 0;
    body.sum.body = std::move(program.instructions);
    body.sum.registers = program.registers;
    return std::move(body.sum);
  }

  std::span<const Node> nodes_;
  const DataTable* data_;
  Assembler& assembler_;
  std::vector<Term> terms_;
  std::vector<bool> relaxed_;
  /// Whether a variable enters.
  std::vector<bool> varies_;
  /// Whether the node belongs to a sum that is finished.
  std::vector<bool> summed_;
};

}  // namespace

kernels::Program lower_formulas(std::span<const Formula> formulas, Rounding rounding) {
  Assembler assembler;
  std::vector<Operand> results;
  results.reserve(formulas.size());
  for (const Formula& formula : formulas) {
    results.push_back(Lowering(formula, rounding, assembler).result());
  }
  return std::move(assembler).finish(std::move(results));
}

}  // namespace tallywalk
