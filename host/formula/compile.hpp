// Turns formulas into programs for blocks of points.
#pragma once

#include <span>

#include "host/formula/formula.hpp"
#include "kernels/program/program.hpp"

namespace tallywalk {

/// `relaxed` fuses and reorders arithmetic, which changes its last digits. It never does so under
/// an operation with a jump or an edge, such as floor, a comparison, sqrt or log.
enum class Rounding { as_written, relaxed };

/// One result for each formula. Input k is the variable in slot k. What the formulas share is
/// computed once, and what a sum needs from the data alone is computed here.
kernels::Program lower_formulas(std::span<const Formula> formulas,
                                Rounding rounding = Rounding::as_written);

}  // namespace tallywalk
