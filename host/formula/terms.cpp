#include "host/formula/terms.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace tallywalk {
namespace {

using kernels::Code;
using kernels::Operand;

Code code_of(Op op) {
  switch (op) {
#define TALLYWALK_CODE(name, operands) \
  case Op::name:                       \
    return Code::name;
    TALLYWALK_OPERATIONS(TALLYWALK_CODE)
#undef TALLYWALK_CODE
    default:
      return Code::row_loop;
  }
}

/// Moving such a constant past a product cannot overflow a value of any reasonable size.
bool is_moderate(double coefficient) {
  return std::abs(coefficient) > 1e-30 && std::abs(coefficient) < 1e30;
}

Term negated(Term term) {
  term.coefficient = -term.coefficient;
  return term;
}

Operand factors_of(Assembler& assembler, const Term& term) {
  const auto [a, b] = term.factor;
  return term.factors == 1 ? a : assembler.emit(Code::multiply, a, b);
}

std::optional<Term> product(Assembler& assembler, const Term& a, const Term& b) {
  Term result{a.coefficient * b.coefficient};
  if (!is_moderate(a.coefficient) || !is_moderate(result.coefficient)) {
    return std::nullopt;
  }
  if (a.is_constant() || b.is_constant()) {
    const Term& other = a.is_constant() ? b : a;
    return Term{result.coefficient, other.factors, other.factor};
  }
  return Term{result.coefficient, 2, {factors_of(assembler, a), factors_of(assembler, b)}};
}

/// Adds two terms, neither of which is a constant, with one fused instruction.
Term fused_sum(Assembler& assembler, Term a, Term b) {
  if (b.factors == 1 && b.coefficient == 1) {
    std::swap(a, b);
  }
  const Operand addend = materialise(assembler, a);
  const auto [x, y] = b.factor;
  return Term::at(b.factors == 2 ? assembler.emit(Code::product_add, x, y, addend, b.coefficient)
                                 : assembler.emit(Code::scale_add, x, addend, 0, b.coefficient));
}

Term small_power(Assembler& assembler, const Term& base, int exponent) {
  Term result = base;
  for (int k = 1; k < std::abs(exponent); ++k) {
    result = apply(assembler, Op::multiply, {result, base}, true);
  }
  return exponent > 0 ? result : apply(assembler, Op::divide, {Term{1}, result}, true);
}

std::optional<Term> relaxed_form(Assembler& assembler, Op op, const Term& a, const Term& b) {
  if (op == Op::negate) {
    return negated(a);
  }
  if (op == Op::multiply) {
    return product(assembler, a, b);
  }
  if (op == Op::divide && b.is_constant()) {
    return product(assembler, a, Term{1 / b.coefficient});
  }
  if (op == Op::subtract) {
    return apply(assembler, Op::add, {a, negated(b)}, true);
  }
  if (op == Op::add && !a.is_constant() && !b.is_constant()) {
    return fused_sum(assembler, a, b);
  }
  if (op == Op::power && b.is_constant() && is_small_power(b.coefficient)) {
    return small_power(assembler, a, static_cast<int>(b.coefficient));
  }
  return std::nullopt;
}

/// Gives the very bits of the operation as written.
Operand exact_form(Assembler& assembler, Op op, const std::array<Term, 3>& arguments) {
  const Term& a = arguments[0];
  const Term& b = arguments[1];
  if ((op == Op::add || op == Op::multiply) && a.is_constant()) {
    return exact_form(assembler, op, {b, a});
  }
  const Operand first = materialise(assembler, a);
  if ((op == Op::add || op == Op::subtract || op == Op::multiply) && b.is_constant()) {
    return assembler.emit(op == Op::multiply ? Code::scale : Code::shift, first, 0, 0,
                          op == Op::subtract ? -b.coefficient : b.coefficient);
  }
  if (op == Op::power && b.is_constant() && b.coefficient == 2) {
    return assembler.emit(Code::multiply, first, first);
  }
  std::array<Operand, 3> operands = {first};
  for (int k = 1; k < operation(op).arity; ++k) {
    operands[k] = materialise(assembler, arguments[k]);
  }
  return assembler.emit(code_of(op), operands[0], operands[1], operands[2]);
}

}  // namespace

bool is_small_power(double exponent) {
  return exponent == std::floor(exponent) && exponent != 0 && std::abs(exponent) <= 8;
}

Operand materialise(Assembler& assembler, const Term& term) {
  if (term.is_constant()) {
    return assembler.emit(Code::constant, 0, 0, 0, term.coefficient);
  }
  const Operand factors = factors_of(assembler, term);
  return term.coefficient == 1 ? factors
                               : assembler.emit(Code::scale, factors, 0, 0, term.coefficient);
}

Term apply(Assembler& assembler, Op op, const std::array<Term, 3>& arguments, bool relaxed) {
  const auto& [a, b, c] = arguments;
  if (std::all_of(arguments.begin(), arguments.begin() + operation(op).arity,
                  [](const Term& term) { return term.is_constant(); })) {
    return {operation(op).apply(a.coefficient, b.coefficient, c.coefficient)};
  }
  if (const auto term = relaxed ? relaxed_form(assembler, op, a, b) : std::nullopt) {
    return *term;
  }
  return Term::at(exact_form(assembler, op, arguments));
}

}  // namespace tallywalk
