#include "host/formula/gradient.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

namespace tallywalk {
namespace {

/// Whether the operation is constant between jumps.
bool is_step(Op op) {
  return op == Op::floor || (op >= Op::less && op <= Op::not_equal);
}

/// The branch of if(c, f, -inf) or if(c, -inf, f) that has mass, or nothing for another vertex.
Expression inside_wall(Expression vertex) {
  if (vertex->op != Op::choose) {
    return {};
  }
  return vertex[2].is(-INFINITY) ? vertex[1] : vertex[1].is(-INFINITY) ? vertex[2] : Expression();
}

/// The derivative of f(a) = v, for an operation with one argument.
Expression derivative(Expression v) {
  const Expression a = v[0];
  const Expression zero = v.graph->constant(0);
  const double erf_factor = 2 * std::numbers::inv_sqrtpi;
  // clang-format off
  switch (v->op) {
    case Op::negate: return v.graph->constant(-1);
    case Op::abs: return call(Op::greater, a, zero) - call(Op::less, a, zero);
    case Op::sqrt: return 0.5 / v;
    case Op::exp: return v;
    case Op::log: return 1 / a;
    case Op::log1p: return 1 / (a + 1);
    case Op::expm1: return call(Op::exp, a);
    case Op::lgamma: return call(Op::digamma, a);
    case Op::sin: return call(Op::cos, a);
    case Op::cos: return -call(Op::sin, a);
    case Op::tanh: return 1 - v * v;
    case Op::erf: return erf_factor * call(Op::exp, -(a * a));
    case Op::logistic: return v * call(Op::logistic, -a);
    case Op::logit: return 1 / (a * (1 - a));
    case Op::log1p_exp: return call(Op::logistic, a);
    case Op::log_erfc: return -erf_factor * call(Op::exp, -(a * a) - v);
    default: return {};
  }
  // clang-format on
}

/// The derivative of a vertex with respect to its argument k, or nothing if it is 0.
Expression partial(Expression v, int k) {
  Graph& graph = *v.graph;
  const Expression one = graph.constant(1);
  const auto share = [&](Expression first_share) { return k == 0 ? first_share : 1 - first_share; };
  switch (v->op) {
    case Op::add:
      return one;
    case Op::subtract:
      return k == 0 ? one : -one;
    case Op::multiply:
    case Op::multiply_no_nan:
    case Op::dot:
      return v[k ^ 1];
    case Op::divide:
      return k == 0 ? 1 / v[1] : -(v * (1 / v[1]));
    case Op::power:
      return k == 1       ? multiply_no_nan(v, call(Op::log, v[0]))
             : v[1].is(2) ? 2 * v[0]
                          : multiply_no_nan(v[1], call(Op::power, v[0], v[1] - 1));
    case Op::choose:
      if (const Expression inside = inside_wall(v)) {
        return k > 0 && v[k] == inside ? one : Expression();
      }
      return k == 0 ? Expression()
                    : call(k == 1 ? Op::not_equal : Op::equal, v[0], graph.constant(0));
    case Op::min:
      return share(call(Op::less, v[0], v[1]));
    case Op::max:
      return share(call(Op::greater, v[0], v[1]));
    case Op::log_add_exp:
      return share(call(Op::logistic, v[0] - v[1]));
    default:
      return v->arguments.size() == 1 ? derivative(v) : Expression();
  }
}

/// The derivative of the root with respect to a vertex.
struct Adjoint {
  Expression value;
  /// Whether it may be exactly 0 because the vertex is not in use, and so perhaps undefined.
  bool masks = false;

  Expression times(Expression factor) const {
    return masks ? multiply_no_nan(value, factor) : value * factor;
  }
};

bool may_ignore_an_argument(Expression vertex) {
  if (vertex->op == Op::log1p_exp) {
    // It ignores an argument of -inf, which comes from the logarithm of 0.
    const auto is_inside = [&](Expression part) { return part->per_row == vertex->per_row; };
    return std::ranges::any_of(vertex.graph->below({&vertex, 1}, is_inside),
                               [](Expression part) { return part->op == Op::log; });
  }
  constexpr Op selective[] = {Op::choose, Op::min, Op::max, Op::log_add_exp, Op::multiply_no_nan};
  return std::ranges::count(selective, vertex->op) > 0 && !inside_wall(vertex);
}

/// One reverse pass: over what is common to all rows, or over the term of one sum.
class Sweep {
 public:
  void add(Expression vertex, const Adjoint& adjoint) {
    const auto [entry, is_new] = open_.try_emplace(vertex, adjoint);
    if (!is_new) {
      entry->second = {entry->second.value + adjoint.value, entry->second.masks || adjoint.masks};
    }
  }

  bool empty() const { return open_.empty(); }

  /// Takes the latest vertex, whose adjoint is complete because all its users came later still.
  std::pair<Expression, Adjoint> take() {
    const auto entry = open_.extract(std::prev(open_.end()));
    return {entry.key(), entry.mapped()};
  }

  /// Applies the chain rule at a vertex.
  void pass_down(Expression vertex, const Adjoint& adjoint) {
    const bool masks = adjoint.masks || may_ignore_an_argument(vertex);
    for (int k = 0; k < std::ssize(vertex->arguments); ++k) {
      if (const Expression factor = vertex[k]->varies ? partial(vertex, k) : Expression()) {
        add(vertex[k],
            {vertex->op == Op::dot ? adjoint.value * factor : adjoint.times(factor), masks});
      }
    }
  }

 private:
  std::map<Expression, Adjoint> open_;
};

class Differentiation {
 public:
  Differentiation(Graph& graph, int variables, int first_result)
      : graph_(graph),
        first_result_(first_result),
        gradient_{std::vector(variables, graph.constant(0)), {}} {}

  Gradient operator()(Expression root) && {
    outer_.add(root, {graph_.constant(1)});
    while (!outer_.empty()) {
      const auto [vertex, adjoint] = outer_.take();
      if (vertex->op == Op::variable) {
        gradient_.partials.at(vertex->slot) = adjoint.value;
      } else if (vertex->op == Op::sum) {
        through_sum(vertex, adjoint);
      } else if (vertex->op != Op::maximum) {
        // A maximum only shifts the terms of a log-sum-exp, whose value does not depend on it.
        outer_.pass_down(vertex, adjoint);
      }
    }
    for (const auto& [column, term] : scattered_) {
      gradient_.scatters.push_back(graph_.apply(Op::scatter, {term}, column));
    }
    return std::move(gradient_);
  }

 private:
  /// The sum's own adjoint stays outside the new sums, so that they can share its loop.
  void through_sum(Expression sum, const Adjoint& outside) {
    Sweep inner;
    inner.add(sum[0], {graph_.constant(1)});
    while (!inner.empty()) {
      const auto [vertex, adjoint] = inner.take();
      if (!vertex->per_row) {
        const Expression total = graph_.apply(Op::sum, {adjoint.value}, sum->slot);
        outer_.add(vertex, {outside.times(total), outside.masks || adjoint.masks});
      } else if (vertex->op == Op::indexed) {
        const std::span<const double> slots = graph_.column(vertex->slot);
        std::vector<double> results(slots.size());
        std::ranges::transform(slots, results.begin(),
                               [&](double slot) { return slot + first_result_; });
        Expression& term = scattered_[graph_.add_column(std::move(results))];
        term = term ? term + outside.times(adjoint.value) : outside.times(adjoint.value);
      } else {
        inner.pass_down(vertex, adjoint);
      }
    }
  }

  Graph& graph_;
  int first_result_;
  Sweep outer_;
  Gradient gradient_;
  /// The term of each scatter, by its column.
  std::map<int, Expression> scattered_;
};

/// Whether a vertex is the logarithm of a condition, or of a product of conditions.
bool is_log_of_indicator(Expression vertex) {
  if (vertex->op != Op::log) {
    return false;
  }
  const auto is_product = [](Expression part) { return part->op == Op::multiply; };
  return std::ranges::all_of(
      vertex.graph->below({&vertex->arguments[0], 1}, is_product), [&](Expression part) {
        return is_product(part) || !part->varies || (is_step(part->op) && part->op != Op::floor);
      });
}

}  // namespace

Gradient differentiate(Expression log_density, int variables, int first_result) {
  return Differentiation(*log_density.graph, variables, first_result)(log_density);
}

Expression jumps_of(Expression expression) {
  Graph& graph = *expression.graph;
  Expression total = graph.constant(0);
  for (const Expression vertex : graph.below({&expression, 1})) {
    const Expression step =
        vertex->op == Op::choose ? call(Op::not_equal, vertex[0], graph.constant(0)) : vertex;
    if (is_step(step->op) && step->varies) {
      total = total + (step->per_row ? graph.apply(Op::sum, {step}, step->row_column) : step);
    }
  }
  return total;
}

bool has_gradient(Expression log_density) {
  bool moves = false;
  for (std::set<Expression> open = {log_density}; !open.empty();) {
    const Expression vertex = open.extract(std::prev(open.end())).value();
    if (!vertex->varies || is_log_of_indicator(vertex)) {
      continue;
    }
    if (is_step(vertex->op)) {
      return false;
    }
    moves |= vertex->arguments.empty();
    if (const Expression inside = inside_wall(vertex)) {
      open.insert(inside);
    } else {
      open.insert(vertex->arguments.begin(), vertex->arguments.end());
    }
  }
  return moves;
}

}  // namespace tallywalk
