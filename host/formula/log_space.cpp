#include "host/formula/log_space.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "host/formula/complements.hpp"
#include "host/formula/ranges.hpp"

namespace tallywalk {
namespace {

/// Sums of terms of both signs repeat their exponents, so a tree can grow. It may reach this size.
constexpr double most_nodes = 2e6;

/// A value as mantissa * exp(exponent). Whatever could leave the range of a double is in the
/// exponent, and the sign is in the mantissa.
struct Factored {
  Expression mantissa;
  Expression exponent;

  bool has_exponent() const { return !exponent.is(0); }
};

class LogSpace {
 public:
  /// Unless `enters_sums`, the logarithm of a sum stays as it is.
  LogSpace(Graph& graph, std::span<const Bounds> bounds, bool enters_sums)
      : graph_(graph),
        ranges_(bounds),
        enters_sums_(enters_sums),
        zero_(graph.constant(0)),
        one_(graph.constant(1)) {}

  Expression operator()(Expression root) {
    return graph_.rewrite(root, [&](Expression vertex, const Expressions& arguments) {
      const Expression same = with_exact_complement(graph_.like(vertex, arguments));
      if (same->op == Op::log) {
        return log_of(factored(same[0]));
      }
      return same->op == Op::log1p ? log1p_of(same[0]) : same;
    });
  }

 private:
  Expression log1p_of(Expression x) {
    const Expression sum = with_exact_complement(call(Op::add, one_, x));
    // expm1 would lose the digits of a small exp(u), which log1p keeps.
    const std::vector<Expression> factors = graph_.below({&sum, 1}, is_product);
    const bool is_exact =
        sum->op != Op::add &&
        std::ranges::none_of(factors, [](Expression factor) { return factor->op == Op::expm1; });
    if (is_exact) {
      return log_of(factored(sum));
    }
    const Factored value = factored(x);
    if (enters_sums_ && value.has_exponent() && ranges_.is_never_negative(value.mantissa)) {
      return call(Op::log1p_exp, log_of(value));
    }
    return call(Op::log1p, x);
  }

  static bool is_product(Expression x) {
    return x->op == Op::multiply || x->op == Op::divide || x->op == Op::negate;
  }

  /// The logarithm of a product is split wherever both factors are known not to be negative.
  Expression log_of(const Factored& value) {
    Expression total = zero_;
    for (std::vector<std::pair<Expression, double>> open = {{value.mantissa, 1}}; !open.empty();) {
      const auto [x, weight] = open.back();
      open.pop_back();
      const bool splits =
          !x->arguments.empty() && std::ranges::all_of(x->arguments, [&](Expression a) {
            return ranges_.is_never_negative(a);
          });
      if (splits && (x->op == Op::multiply || x->op == Op::divide)) {
        open.emplace_back(x[1], x->op == Op::divide ? -weight : weight);
        open.emplace_back(x[0], weight);
      } else if (x->op == Op::sqrt) {
        open.emplace_back(x[0], weight / 2);
      } else if (x->op == Op::power && x[1]->is_constant() && !x[1].is(0) &&
                 ranges_.is_never_negative(x[0])) {
        open.emplace_back(x[0], weight * x[1]->value);
      } else {
        total = total + weight * call(Op::log, x);
      }
    }
    return total + value.exponent;
  }

  bool is_entered(Expression x) const {
    constexpr Op products[] = {Op::multiply, Op::divide, Op::negate, Op::abs,
                               Op::sqrt,     Op::power,  Op::choose};
    const bool is_sum = x->op == Op::add || x->op == Op::subtract || x->op == Op::sum;
    return !factored_.contains(x) &&
           (is_sum ? enters_sums_ : std::ranges::count(products, x->op) > 0);
  }

  Factored factored(Expression root) {
    for (const Expression x :
         graph_.below({&root, 1}, [&](Expression a) { return is_entered(a); })) {
      if (!factored_.contains(x)) {
        const Factored value = is_entered(x) ? combined(x) : of_leaf(x);
        factored_[x] = value.has_exponent() ? value : Factored{x, zero_};
      }
    }
    return factored_.at(root);
  }

  Factored of_leaf(Expression x) {
    if (x->op == Op::exp) {
      return {one_, x[0]};
    }
    if (x->op == Op::logistic) {
      return {one_, -call(Op::log1p_exp, -x[0])};
    }
    if (x->op == Op::expm1 && ranges_(x[0]).high > std::log(DBL_MAX)) {
      const Expression shift = call(Op::max, x[0], zero_);
      return {call(Op::expm1, call(Op::min, x[0], zero_)) - call(Op::expm1, -shift), shift};
    }
    return {x, zero_};
  }

  Factored combined(Expression x) {
    const Factored a = factored_.at(x[0]);
    const Factored b = factored_.at(x->arguments.back());
    switch (x->op) {
      case Op::multiply:
        return {a.mantissa * b.mantissa, a.exponent + b.exponent};
      case Op::divide:
        return {a.mantissa / b.mantissa, a.exponent - b.exponent};
      case Op::sqrt:
        return {call(Op::sqrt, a.mantissa), multiply_no_nan(a.exponent, graph_.constant(0.5))};
      case Op::power:
        return of_power(a, x[1]);
      case Op::choose:
        return of_choice(x[0], factored_.at(x[1]), b);
      case Op::add:
        return of_addition(a, b);
      case Op::subtract:
        return of_addition(a, {-b.mantissa, b.exponent});
      case Op::sum:
        return of_sum(a, x->slot);
      default:
        return {call(x->op, a.mantissa), a.exponent};
    }
  }

  Factored of_power(const Factored& base, Expression exponent) {
    if (exponent->is_constant() && std::abs(exponent->value) <= 8) {
      return {power(base.mantissa, exponent->value),
              base.has_exponent() ? multiply_no_nan(exponent, base.exponent) : zero_};
    }
    const Expression negative_one = call(Op::power, -one_, exponent);
    if (ranges_.is_never_negative(base.mantissa) ||
        (negative_one->is_constant() && std::isnan(negative_one->value))) {
      return {one_, multiply_no_nan(exponent, log_of(base))};
    }
    // The sign is -1, 1 or NaN. Written without a comparison, it leaves the formula a gradient.
    const Expression size = call(Op::abs, base.mantissa);
    const Expression sign = call(
        Op::power, base.mantissa / call(Op::max, size, graph_.constant(DBL_TRUE_MIN)), exponent);
    return {negative_one.is(1) ? one_ : sign,
            multiply_no_nan(exponent, log_of({size, base.exponent}))};
  }

  Factored of_choice(Expression condition, const Factored& yes, const Factored& no) {
    const bool is_wall = yes.mantissa.is(0) || no.mantissa.is(0);
    if (!is_wall && !yes.has_exponent() && !no.has_exponent()) {
      return {one_, zero_};
    }
    if (is_wall || are_never_negative(yes, no)) {
      return {one_, call(Op::choose, condition, log_of(yes), log_of(no))};
    }
    return {call(Op::choose, condition, yes.mantissa, no.mantissa),
            call(Op::choose, condition, yes.exponent, no.exponent)};
  }

  bool are_never_negative(const Factored& a, const Factored& b) {
    return ranges_.is_never_negative(a.mantissa) && ranges_.is_never_negative(b.mantissa);
  }

  /// The value divided by exp(shift).
  static Expression shifted(const Factored& value, Expression shift) {
    return value.mantissa * call(Op::exp, value.exponent - shift);
  }

  /// Keeps a shift from being -inf, which would leave the shifted exponents undefined.
  Expression finite(Expression shift) { return call(Op::max, shift, graph_.constant(-DBL_MAX)); }

  Factored of_addition(const Factored& a, const Factored& b) {
    if (!a.has_exponent() && !b.has_exponent()) {
      return {one_, zero_};
    }
    if (!are_never_negative(a, b)) {
      const Expression shift = finite(call(Op::max, a.exponent, b.exponent));
      return {shifted(a, shift) + shifted(b, shift), shift};
    }
    Expression first = log_of(a);
    Expression second = log_of(b);
    if (second.is(0)) {
      std::swap(first, second);
    }
    return {one_, first.is(0) ? call(Op::log1p_exp, second) : call(Op::log_add_exp, first, second)};
  }

  Factored of_sum(Factored term, int row_column) {
    if (!term.has_exponent()) {
      return {one_, zero_};
    }
    if (!term.exponent->per_row) {
      return {graph_.apply(Op::sum, {term.mantissa}, row_column), term.exponent};
    }
    // A row whose weight is 0 must not set the shift.
    if (ranges_.is_never_negative(term.mantissa)) {
      term = {one_, log_of(term)};
    }
    const Expression shift = finite(graph_.apply(Op::maximum, {term.exponent}, row_column));
    return {graph_.apply(Op::sum, {shifted(term, shift)}, row_column), shift};
  }

  Graph& graph_;
  Ranges ranges_;
  bool enters_sums_;
  Expression zero_;
  Expression one_;
  /// The vertices met so far. One without an exponent is its own mantissa.
  std::map<Expression, Factored> factored_;
};

Expression constrained(Expression u, Bounds bounds) {
  const auto [low, high] = bounds;
  if (std::isinf(low) && std::isinf(high)) {
    return u;
  }
  if (std::isinf(low) || std::isinf(high)) {
    return std::isinf(high) ? call(Op::exp, u) + low : high - call(Op::exp, u);
  }
  return (high - low) * call(Op::logistic, u) + low;
}

/// The sum of log |dx/du| over the variables. Many with the same bounds become one sum over rows.
Expression log_jacobian(Graph& graph, std::span<const Bounds> bounds) {
  std::map<std::pair<double, double>, std::vector<double>> slots;
  for (std::size_t k = 0; k < bounds.size(); ++k) {
    if (std::isfinite(bounds[k].low) || std::isfinite(bounds[k].high)) {
      slots[{bounds[k].low, bounds[k].high}].push_back(static_cast<double>(k));
    }
  }
  constexpr std::size_t most_written_out = 100;
  Expression total = graph.constant(0);
  for (const auto& [ends, variables] : slots) {
    const double width = ends.second - ends.first;
    const auto term = [&](Expression u) {
      return std::isinf(width) ? u : u - 2 * call(Op::log1p_exp, u) + std::log(width);
    };
    if (variables.size() > most_written_out) {
      const int column = graph.add_column(variables);
      total = total + graph.apply(Op::sum, {term(graph.apply(Op::indexed, {}, column))}, column);
      continue;
    }
    for (const double slot : variables) {
      total = total + term(graph.variable(static_cast<int>(slot)));
    }
  }
  return total;
}

}  // namespace

Formula in_log_space(const Formula& log_density, std::span<const Bounds> bounds) {
  Graph graph;
  const Expression original = graph.add(log_density);
  const Expression rewritten = LogSpace(graph, bounds, true)(original);
  const bool is_kept = rewritten == original || graph.tree_size(rewritten) > most_nodes;
  return is_kept ? log_density : graph.formula(rewritten);
}

Formula unconstrained(const Formula& log_density, std::span<const Bounds> bounds) {
  Graph graph;
  const auto substitute = [&](Expression vertex, const Expressions& arguments) {
    if (vertex->op == Op::indexed && !graph.column(vertex->slot).empty()) {
      return constrained(vertex, bounds[static_cast<std::size_t>(graph.column(vertex->slot)[0])]);
    }
    return vertex->op == Op::variable ? constrained(vertex, bounds[vertex->slot])
                                      : graph.like(vertex, arguments);
  };
  const Expression substituted = graph.rewrite(graph.add(log_density), substitute);
  return graph.formula(LogSpace(graph, {}, false)(substituted) + log_jacobian(graph, bounds));
}

}  // namespace tallywalk
