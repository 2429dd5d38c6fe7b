#include "host/formula/affine.hpp"

#include <algorithm>

namespace tallywalk {
namespace {

class Expansion {
 public:
  explicit Expansion(Coefficients coefficients) : coefficients_(coefficients) {}

  std::vector<Summand> operator()(Expression root) && {
    one_ = root.graph->constant(1);
    open_ = {{one_, one_, root}};
    std::vector<Summand> found;
    while (!open_.empty()) {
      const Summand next = open_.back();
      open_.pop_back();
      if (is_factor(next.rest)) {
        found.push_back(with_factor(next, Op::multiply, next.rest, one_));
      } else if (!split(next)) {
        found.push_back(next);
      }
    }
    return found;
  }

 private:
  bool is_factor(Expression factor) const {
    return !factor->varies ||
           (coefficients_ == Coefficients::same_in_every_row && !factor->per_row);
  }

  /// Multiplies or divides a summand by a factor, and gives it a new rest.
  static Summand with_factor(Summand summand, Op op, Expression factor, Expression rest) {
    Expression& product = factor->per_row ? summand.data : summand.coefficient;
    if (op == Op::divide) {
      product = product / factor;
    } else {
      product =
          summand.masks && factor->per_row ? multiply_no_nan(product, factor) : product * factor;
    }
    summand.masks |= op == Op::multiply_no_nan;
    summand.rest = rest;
    return summand;
  }

  /// Takes one operation off the summand's rest, if it is a linear one.
  bool split(const Summand& summand) {
    const Expression rest = summand.rest;
    const Op op = rest->op;
    const auto signed_part = [&](Expression part, bool negated) {
      open_.push_back(with_factor(summand, Op::multiply, negated ? -one_ : one_, part));
    };
    if (op == Op::add || op == Op::subtract) {
      signed_part(rest[1], op == Op::subtract);
      signed_part(rest[0], false);
    } else if (op == Op::negate) {
      signed_part(rest[0], true);
    } else if (op == Op::power && rest[1].is(1)) {
      signed_part(rest[0], false);
    } else if ((op == Op::multiply || op == Op::divide) && is_factor(rest[1])) {
      open_.push_back(with_factor(summand, op, rest[1], rest[0]));
    } else if ((op == Op::multiply && is_factor(rest[0])) ||
               (op == Op::multiply_no_nan && rest[0]->is_data())) {
      open_.push_back(with_factor(summand, op, rest[0], rest[1]));
    } else {
      return false;
    }
    return true;
  }

  Coefficients coefficients_;
  Expression one_;
  std::vector<Summand> open_;
};

std::optional<AffineFunction> collected(Expression expression, int variables) {
  AffineFunction function{.slopes = std::vector<double>(variables)};
  for (const Summand& summand : affine_form(expression, Coefficients::constants)) {
    if (!summand.has_rest()) {
      function.intercept += summand.coefficient->value;
    } else if (summand.rest->op == Op::variable && summand.rest->slot < variables) {
      function.slopes[summand.rest->slot] += summand.coefficient->value;
    } else {
      return std::nullopt;
    }
  }
  return function;
}

}  // namespace

std::vector<Summand> affine_form(Expression expression, Coefficients coefficients) {
  return Expansion(coefficients)(expression);
}

std::optional<AffineFunction> as_affine(Expression expression, int variables) {
  if (std::optional<AffineFunction> function = collected(expression, variables)) {
    return function;
  }
  // A part whose slopes are all 0, such as 1 - 0*n, is a constant to the operation above it.
  Graph& graph = *expression.graph;
  const auto fold = [&](Expression vertex, Expressions arguments) {
    const bool is_linear =
        vertex->op == Op::add || vertex->op == Op::subtract ||
        ((vertex->op == Op::multiply || vertex->op == Op::divide) && !arguments[1]->varies);
    for (Expression& argument : arguments) {
      const auto function =
          is_linear || argument->per_row ? std::nullopt : collected(argument, variables);
      if (function && std::ranges::count(function->slopes, 0) == variables) {
        argument = graph.constant(function->intercept);
      }
    }
    return graph.like(vertex, arguments);
  };
  const Expression folded = graph.rewrite(expression, fold);
  return folded == expression ? std::nullopt : collected(folded, variables);
}

}  // namespace tallywalk
