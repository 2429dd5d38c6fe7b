// Advances a caller's cells on the widest vectors that this CPU has.
#pragma once

#include <functional>

#include "kernels/birth_death/step/parameters.hpp"
#include "kernels/program/program.hpp"

namespace tallywalk::kernels {

/// Gives the rates of a block of cells. Each thread has its own.
class CellEvaluator {
 public:
  struct Values {
    const double* birth;
    const double* death;
  };

  virtual ~CellEvaluator() = default;
  /// Takes the arguments of `Interpreter::run`, where input 0 is n, and the cells' parameters
  /// follow it.
  virtual Values evaluate(const double* inputs, std::size_t stride, int count) = 0;
};

/// Advances the cells at the places from `begin` up to `end` in the batch, whose numbers share
/// their high word. Stops at the first fault, and leaves its `time_step` and `parameters` unset.
/// Calls `check_cancellation` every millisecond or so.
CellReport advance_cells_on_cpu(const CellBatch& batch, u64 begin, u64 end,
                                CellEvaluator& evaluator);

}  // namespace tallywalk::kernels
