// Turns formulas, and their gradients, into programs for blocks of points.
#pragma once

#include <span>

#include "host/formula/formula.hpp"
#include "kernels/program/program.hpp"

namespace tallywalk {

/// `relaxed` fuses and reorders arithmetic, which changes its last digits. Apart from a
/// regression's dot product, it never does so under an operation with a jump or an edge, such as
/// floor, a comparison, sqrt or log.
enum class Rounding { as_written, relaxed };

/// A program with one result for each formula, or for each row of a formula that is `per_row`.
/// Input k is the variable in slot k. What the formulas share is computed once, and what a sum
/// needs from the data alone is computed here.
kernels::Program lower_formulas(std::span<const Formula> formulas,
                                Rounding rounding = Rounding::as_written);

/// Whether following the gradient of a log density makes sense: some variable moves it, and none
/// makes it jump, except to -inf.
bool has_gradient(const Formula& log_density);

struct GradientOptions {
  /// Without the value, result 0 is the constant 0, and the program is cheaper.
  bool with_value = true;
  /// Computes a regression's dot product and its transpose in float32.
  bool single_precision = false;
};

/// A program whose result 0 is the log density, and whose result 1 + k is its partial derivative
/// for the variable in slot k. Sums are collapsed first, and the rounding is relaxed.
kernels::Program lower_gradient(const Formula& log_density, int variables,
                                const GradientOptions& options = {});

}  // namespace tallywalk
