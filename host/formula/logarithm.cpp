#include "host/formula/logarithm.hpp"

#include <cmath>

#include "host/formula/evaluate.hpp"

namespace tallywalk {
namespace {

/// Carries each value's logarithm beside it, to fall back on where the value leaves the range.
struct WithLogs {
  struct Value {
    double plain;
    double log;
  };
  std::span<const double> variables;

  static Value constant(double value) { return {value, std::log(value)}; }
  Value variable(int slot) const { return constant(variables[slot]); }

  static Value apply(Op op, const Value& a, const Value& b, const Value& c) {
    const double plain = operation(op).apply(a.plain, b.plain, c.plain);
    const bool in_range = std::isnormal(plain) && std::isnormal(a.plain) && std::isnormal(b.plain);
    const double log = in_range ? NAN : log_by_rule(op, a, b, c);
    return std::isfinite(log) ? Value{std::isnormal(plain) ? plain : std::exp(log), log}
                              : constant(plain);
  }

  static double log_by_rule(Op op, const Value& a, const Value& b, const Value& c) {
    switch (op) {
      case Op::add:
        return std::fmax(a.log, b.log) + std::log1p(std::exp(-std::abs(a.log - b.log)));
      case Op::multiply:
        return a.log + b.log;
      case Op::divide:
        return a.log - b.log;
      case Op::power:
        return a.log * b.plain;
      case Op::sqrt:
        return a.log / 2;
      case Op::exp:
        return a.plain;
      case Op::logistic:
        return -operation(Op::log1p_exp).apply(-a.plain, 0, 0);
      case Op::choose:
        return std::isnan(a.plain) ? a.plain : (a.plain != 0 ? b : c).log;
      default:
        return NAN;
    }
  }
};

}  // namespace

double log_of(const Formula& formula, std::span<const double> variables) {
  const double plain = formula(variables);
  return std::isnormal(plain) ? std::log(plain) : evaluate(formula, WithLogs{variables}).log;
}

}  // namespace tallywalk
