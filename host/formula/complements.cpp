#include "host/formula/complements.hpp"

#include <algorithm>
#include <cmath>

#include "host/formula/affine.hpp"

namespace tallywalk {
namespace {

/// offset + scale * core.
struct ScaledCore {
  double offset = 0;
  double scale = 1;
  Expression core;
};

/// Takes the constants off an expression in which only one part is not a constant.
ScaledCore scaled(Expression expression) {
  // A long sum cannot be of this form, and expanding each of its partial sums would be slow.
  constexpr int most_levels = 8;
  Expression core = expression;
  for (int level = 0; level < most_levels; ++level) {
    const bool is_binary = core->op >= Op::add && core->op <= Op::divide;
    if (core->op == Op::negate || (is_binary && core[1]->is_constant())) {
      core = core[0];
    } else if (is_binary && core->op != Op::divide && core[0]->is_constant()) {
      core = core[1];
    }
  }
  constexpr Op cores[] = {Op::exp, Op::expm1, Op::logistic, Op::tanh, Op::erf};
  if (!core->varies || std::ranges::count(cores, core->op) == 0) {
    return {0, 1, expression};
  }
  ScaledCore result{0, 0, core};
  for (const Summand& summand : affine_form(expression, Coefficients::constants)) {
    (summand.has_rest() ? result.scale : result.offset) += summand.coefficient->value;
  }
  return result;
}

Expression erfc(Expression x) {
  return call(Op::exp, call(Op::log_erfc, x));
}

/// Rewrites an addition that cancels at one end of its core's range.
Expression without_cancellation(Expression addition) {
  const auto [offset, scale, core] = scaled(addition);
  if (core == addition || scale == 0 || !std::isfinite(scale)) {
    return addition;
  }
  const Expression u = core[0];
  const double ratio = offset / scale;
  if (offset == 0) {
    return scale * core;
  }
  if (core->op == Op::logistic && ratio == -1) {
    return offset * call(Op::logistic, -u);
  }
  if (core->op == Op::tanh && std::abs(ratio) == 1) {
    return (2 * offset) * call(Op::logistic, (2 * ratio) * u);
  }
  if (core->op == Op::erf && std::abs(ratio) == 1) {
    return offset * erfc(-ratio * u);
  }
  if (core->op == Op::exp && u->op == Op::log_erfc && (ratio == -2 || ratio == -1)) {
    return -scale * (ratio == -2 ? erfc(-u[0]) : call(Op::erf, u[0]));
  }
  if (core->op == Op::exp && ratio == -1) {
    return scale * call(Op::expm1, u);
  }
  return core->op == Op::expm1 && ratio == 1 ? scale * call(Op::exp, u) : addition;
}

/// Rewrites a/(1 + exp(u)).
Expression with_logistic(Expression quotient) {
  const auto [offset, scale, core] = scaled(quotient[1]);
  if (core->op != Op::exp || offset != scale || offset == 0) {
    return quotient;
  }
  const ScaledCore numerator = scaled(quotient[0]);
  if (numerator.core == core && numerator.offset == 0) {
    return (numerator.scale / scale) * call(Op::logistic, core[0]);
  }
  return quotient[0] / quotient.graph->constant(scale) * call(Op::logistic, -core[0]);
}

/// Rewrites if(y, f(u), f(-u)), a Bernoulli probability, so that f is computed once.
Expression with_sign(Expression choice) {
  const ScaledCore yes = scaled(choice[1]);
  const ScaledCore no = scaled(choice[2]);
  const auto is_erfc = [](Expression core) {
    return core->op == Op::exp && core[0]->op == Op::log_erfc;
  };
  const bool are_logistic = yes.core->op == Op::logistic && no.core->op == Op::logistic;
  if (!choice[0]->is_data() || yes.offset != no.offset || yes.scale != no.scale ||
      !(are_logistic || (is_erfc(yes.core) && is_erfc(no.core)))) {
    return choice;
  }
  const Expression u = are_logistic ? yes.core[0] : yes.core[0][0];
  if (-u != (are_logistic ? no.core[0] : no.core[0][0])) {
    return choice;
  }
  Graph& graph = *choice.graph;
  const Expression flipped = u * call(Op::choose, choice[0], graph.constant(1), graph.constant(-1));
  return yes.scale * (are_logistic ? call(Op::logistic, flipped) : erfc(flipped)) + yes.offset;
}

}  // namespace

Expression with_exact_complement(Expression expression) {
  switch (expression->op) {
    case Op::add:
    case Op::subtract:
      return without_cancellation(expression);
    case Op::divide:
      return with_logistic(expression);
    case Op::choose:
      return with_sign(expression);
    case Op::logit:
      return expression[0]->op == Op::logistic ? expression[0][0] : expression;
    default:
      return expression;
  }
}

}  // namespace tallywalk
