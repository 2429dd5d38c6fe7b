#include "host/formula/lowering.hpp"

#include <algorithm>

#include "host/formula/affine.hpp"
#include "host/formula/terms.hpp"

namespace tallywalk {
namespace {

using kernels::Operand;
using kernels::RowLoop;

bool passes_small_errors_on(Expression vertex) {
  if (vertex->op == Op::power) {
    return vertex[1]->is_constant() && is_small_power(vertex[1]->value);
  }
  constexpr Op smooth[] = {Op::sum,         Op::maximum,  Op::dot,    Op::scatter,  Op::add,
                           Op::subtract,    Op::multiply, Op::divide, Op::negate,   Op::abs,
                           Op::exp,         Op::tanh,     Op::erf,    Op::logistic, Op::log1p_exp,
                           Op::log_add_exp, Op::log_erfc};
  return std::ranges::count(smooth, vertex->op) > 0;
}

bool ends_a_loop(Expression vertex) {
  return is_reduction(vertex->op) || vertex->op == Op::scatter;
}

/// The term as a constant times log(1 + exp(x)), if it is that.
std::optional<Summand> as_softplus(Expression term) {
  const std::vector<Summand> parts = affine_form(term, Coefficients::constants);
  const bool is_softplus = parts.size() == 1 && parts[0].rest->op == Op::log1p_exp &&
                           parts[0].data.is(1) && parts[0].coefficient->is_constant();
  return is_softplus ? std::optional(parts[0]) : std::nullopt;
}

/// The instructions of a program or of a loop's body, with the term that each vertex has there.
struct Block {
  Assembler assembler;
  std::map<Expression, Term> terms;

  Operand operand(Expression vertex) { return materialise(assembler, terms.at(vertex)); }

  void compute(Expression vertex, bool relaxed) {
    std::array<Term, 3> arguments = {};
    std::ranges::transform(vertex->arguments, arguments.begin(),
                           [&](Expression argument) { return terms.at(argument); });
    terms[vertex] = apply(assembler, vertex->op, arguments, relaxed);
  }
};

/// Functions of the data, each paired with a coefficient or with a sum, in a fixed order.
using MatrixColumns = std::vector<std::pair<Expression, Expression>>;

/// Builds one loop from the reductions and scatters that it computes.
class LoopBuilder {
 public:
  LoopBuilder(Graph& graph, Block& outer, const std::vector<bool>& relaxed,
              const LoweringOptions& options)
      : graph_(graph), outer_(outer), relaxed_(relaxed), options_(options) {}

  RowLoop operator()(const std::vector<Expression>& ends) && {
    loop_.rows = graph_.column(ends[0]->slot).size();
    loop_.stride = (loop_.rows / kernels::block_step + 1) * kernels::block_step;
    loop_.single_precision = options_.single_precision;
    add_ends(ends);
    const auto is_computed = [](Expression vertex) {
      return vertex->per_row && vertex->varies && !vertex->arguments.empty() &&
             vertex->op != Op::dot;
    };
    for (const Expression vertex : graph_.below(needed_, is_computed)) {
      if (is_computed(vertex)) {
        body_.compute(vertex, relaxed_[vertex.id]);
      } else {
        body_.terms[vertex] = load(vertex);
      }
    }
    std::vector<Operand> results(needed_.size());
    std::ranges::transform(needed_, results.begin(),
                           [&](Expression vertex) { return body_.operand(vertex); });
    kernels::Program body = std::move(body_.assembler).finish(std::move(results));
    const auto link = [&](auto& list) {
      for (auto& end : list) {
        end.inner = body.results[end.inner];
      }
    };
    link(loop_.totals);
    link(loop_.maxima);
    link(loop_.softplus_totals);
    link(loop_.transposed);
    link(loop_.scatters);
    loop_.body = std::move(body.instructions);
    loop_.registers = body.registers;
    return std::move(loop_);
  }

 private:
  /// Asks the body for a value, and returns its number among the body's results.
  Operand need(Expression vertex) {
    needed_.push_back(vertex);
    return static_cast<Operand>(needed_.size() - 1);
  }

  Operand result_for(Expression end) {
    return (outer_.terms[end] = Term::at(outer_.assembler.loop_result())).factor[0];
  }

  /// Sums that are one value times different data become a product with a transposed matrix.
  void add_ends(const std::vector<Expression>& ends) {
    std::map<Expression, MatrixColumns> by_factor;
    for (const Expression end : ends) {
      const Expression term = end[0];
      if (end->op == Op::scatter) {
        loop_.scatters.push_back({need(term), index_of(end)});
      } else if (end->op == Op::maximum) {
        loop_.maxima.push_back({need(term), result_for(end)});
      } else if (const auto softplus = relaxed_[end.id] ? as_softplus(term) : std::nullopt) {
        loop_.softplus_totals.push_back({need(softplus->rest[0]), result_for(end)});
        outer_.terms[end].coefficient = softplus->coefficient->value;
      } else if (options_.relaxed && term->op == Op::multiply && term[1]->is_data()) {
        by_factor[term[0]].emplace_back(term[1], end);
      } else {
        by_factor[term].emplace_back(graph_.constant(1), end);
      }
    }
    for (auto& [factor, columns] : by_factor) {
      if (options_.relaxed && std::ssize(columns) >= fewest_matrix_columns) {
        RowLoop::Product product{need(factor), matrix_of(columns), {}};
        for (const auto& [data, sum] : columns) {
          product.outer.push_back(result_for(sum));
        }
        loop_.transposed.push_back(std::move(product));
        continue;
      }
      for (const auto& [data, sum] : columns) {
        loop_.totals.push_back({need(sum[0]), result_for(sum)});
      }
    }
  }

  /// A register that the loop sets before its body runs.
  Operand preset(Term& term) {
    term = Term::at(body_.assembler.preset());
    return presets_++;
  }

  /// Brings a vertex that the body does not compute into the body.
  Term load(Expression vertex) {
    Term term;
    if (vertex->is_constant()) {
      term = {vertex->value};
    } else if (!vertex->per_row) {
      loop_.arguments.push_back({preset(term), outer_.operand(vertex)});
    } else if (vertex->op == Op::indexed) {
      loop_.gathers.push_back({preset(term), index_of(vertex)});
    } else if (vertex->op == Op::dot) {
      MatrixColumns columns;
      for (int k = 0; k < std::ssize(vertex->arguments); k += 2) {
        columns.emplace_back(vertex[k + 1], vertex[k]);
      }
      RowLoop::Product& dot =
          loop_.dots.emplace_back(RowLoop::Product{preset(term), matrix_of(columns), {}});
      for (const auto& [data, coefficient] : columns) {
        dot.outer.push_back(outer_.operand(coefficient));
      }
    } else {
      term = Term::at(~static_cast<Operand>(loop_.column_count()));
      const std::vector<double> column = padded_values(vertex);
      loop_.columns.insert(loop_.columns.end(), column.begin(), column.end());
    }
    return term;
  }

  /// The padding repeats the first row, which keeps it off the slow paths of functions.
  std::vector<double> padded_values(Expression data) {
    std::vector<double> values = graph_.values(data, loop_.rows);
    values.resize(loop_.stride, values.empty() ? 0 : double{values[0]});
    return values;
  }

  std::vector<kernels::i32> index_of(Expression vertex) const {
    const std::span<const double> cells = graph_.column(vertex->slot);
    return {cells.begin(), cells.end()};
  }

  /// Sorts the columns, so that a dot product and its transpose find the same matrix.
  int matrix_of(MatrixColumns& columns) {
    std::sort(columns.begin(), columns.end());
    std::vector<Expression> data(columns.size());
    std::ranges::transform(columns, data.begin(), &MatrixColumns::value_type::first);
    const auto [entry, is_new] = matrices_.try_emplace(data, static_cast<int>(matrices_.size()));
    if (is_new) {
      kernels::DesignMatrix& matrix = loop_.matrices.emplace_back();
      matrix.width = static_cast<int>(data.size());
      options_.single_precision ? fill(matrix.floats, data) : fill(matrix.doubles, data);
    }
    return entry->second;
  }

  template <class T>
  void fill(kernels::DesignMatrix::Orders<T>& matrix, const std::vector<Expression>& data) {
    matrix.by_row.resize(loop_.rows * data.size() + kernels::block_step);
    for (std::size_t k = 0; k < data.size(); ++k) {
      const std::vector<double> values = padded_values(data[k]);
      matrix.by_column.insert(matrix.by_column.end(), values.begin(), values.end());
      for (std::size_t row = 0; row < loop_.rows; ++row) {
        matrix.by_row[row * data.size() + k] = static_cast<T>(values[row]);
      }
    }
  }

  Graph& graph_;
  Block& outer_;
  const std::vector<bool>& relaxed_;
  const LoweringOptions& options_;
  Block body_;
  RowLoop loop_;
  std::vector<Expression> needed_;
  Operand presets_ = 0;
  std::map<std::vector<Expression>, int> matrices_;
};

/// Marks the vertices whose last digits may change: those with no jump or edge above them.
std::vector<bool> relaxed_vertices(const Graph& graph, const std::vector<Expression>& order,
                                   bool relaxed) {
  std::vector<bool> marks(graph.size(), relaxed);
  for (std::size_t k = order.size(); k-- > 0;) {
    if (!marks[order[k].id] || !passes_small_errors_on(order[k])) {
      for (const Expression argument : order[k]->arguments) {
        marks[argument.id] = false;
      }
    }
  }
  return marks;
}

/// The vertices that can be computed once all earlier stages are: first the loops, by their number
/// of rows, and then what is common to all rows.
struct Stage {
  std::map<std::size_t, std::vector<Expression>> loops;
  std::vector<Expression> common;
};

std::vector<Stage> stages_of(const Graph& graph, const std::vector<Expression>& order) {
  std::vector<Stage> stages;
  std::vector<std::size_t> stage_of(graph.size());
  for (const Expression vertex : order) {
    std::size_t& stage = stage_of[vertex.id];
    for (const Expression argument : vertex->arguments) {
      stage = std::max(stage, stage_of[argument.id]);
    }
    stage += ends_a_loop(vertex) ? 1 : 0;
    stages.resize(std::max(stages.size(), stage + 1));
    if (ends_a_loop(vertex)) {
      stages[stage].loops[graph.column(vertex->slot).size()].push_back(vertex);
    } else if (!vertex->per_row) {
      stages[stage].common.push_back(vertex);
    }
  }
  return stages;
}

}  // namespace

kernels::Program lower(Graph& graph, const Outputs& outputs, const LoweringOptions& options) {
  std::vector<Expression> roots = outputs.results;
  roots.insert(roots.end(), outputs.scatters.begin(), outputs.scatters.end());
  const std::vector<Expression> order = graph.below(roots);
  const std::vector<bool> relaxed = relaxed_vertices(graph, order, options.relaxed);
  Block outer;
  std::vector<Operand> results(outputs.results.size());
  const int scattered = outputs.scatters.empty() ? 0 : static_cast<int>(results.size());
  std::generate_n(results.begin(), scattered, [&] { return outer.assembler.preset(); });
  for (const Stage& stage : stages_of(graph, order)) {
    for (const auto& [rows, ends] : stage.loops) {
      outer.assembler.emit(LoopBuilder(graph, outer, relaxed, options)(ends));
    }
    for (const Expression vertex : stage.common) {
      if (vertex->arguments.empty()) {
        outer.terms[vertex] = vertex->is_constant() ? Term{vertex->value} : Term::at(~vertex->slot);
      } else {
        outer.compute(vertex, relaxed[vertex.id]);
      }
    }
  }
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (scattered == 0) {
      results[k] = outer.operand(outputs.results[k]);
    } else if (!outputs.results[k].is(0)) {
      results[k] =
          outer.assembler.emit(kernels::Code::add, results[k], outer.operand(outputs.results[k]));
    }
  }
  kernels::Program program = std::move(outer.assembler).finish(std::move(results));
  program.scattered = scattered;
  return program;
}

}  // namespace tallywalk
