// Chooses the instructions for each operation of a formula.
#pragma once

#include <array>

#include "host/formula/assembler.hpp"
#include "host/formula/operations.hpp"

namespace tallywalk {

/// A constant times up to two values. The product is put off, so that a sum can fuse it.
struct Term {
  double coefficient = 1;
  int factors = 0;
  std::array<kernels::Operand, 2> factor = {};

  static Term at(kernels::Operand operand) { return {1, 1, {operand, 0}}; }
  bool is_constant() const { return factors == 0; }
};

/// Emits the instructions that compute the term, and returns where its value is.
kernels::Operand materialise(Assembler& assembler, const Term& term);

/// Applies `op`. If `relaxed`, the last digits of the result may differ from the formula's.
Term apply(Assembler& assembler, Op op, const std::array<Term, 3>& arguments, bool relaxed);

/// Whether a power with this exponent is computed by multiplying, when relaxed.
bool is_small_power(double exponent);

}  // namespace tallywalk
