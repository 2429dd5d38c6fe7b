// Formulas as straight-line programs, each of whose instructions covers a block of points.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/lanes/operation_list.hpp"
#include "kernels/lanes/types.hpp"

/// Calls `X(name, arity, expression)` for each instruction that carries a constant, `number`.
// clang-format off
#define TALLYWALK_FUSED_OPERATIONS(X)   \
  X(constant, 0, number)                \
  X(scale, 1, a * number)               \
  X(shift, 1, a + number)               \
  X(scale_add, 2, fma(a, number, b))    \
  X(product_add, 3, fma(a * number, b, c))
// clang-format on

namespace tallywalk::kernels {

/// The most points in a block.
inline constexpr int block_points = 64;
/// Instructions work on whole multiples of this many points, or of a divisor of it.
inline constexpr int block_step = 16;

#define TALLYWALK_NAME(name, ...) name,
enum class Code : i32 {
  TALLYWALK_OPERATIONS(TALLYWALK_NAME) TALLYWALK_FUSED_OPERATIONS(TALLYWALK_NAME) row_sum
};
#undef TALLYWALK_NAME

/// Register k is the place k, and input k is the place ~k.
using Operand = i32;

struct Instruction {
  Code code;
  Operand to = 0;
  /// The operands. For a `row_sum`, `a` is its number in the program's `sums`.
  Operand a = 0;
  Operand b = 0;
  Operand c = 0;
  double number = 0;
};

/// A sum over the data. Its body adds one row's term to register 0. The registers after that hold
/// the `arguments`, and its inputs are the columns.
struct RowSum {
  std::vector<Operand> arguments;
  std::vector<Instruction> body;
  int registers = 0;
  std::size_t rows = 0;
  /// Column k begins at k*stride, and is padded to whole blocks.
  std::vector<double> columns;
  std::size_t stride = 0;
};

struct Program {
  std::vector<Instruction> instructions;
  std::vector<RowSum> sums;
  /// Where each formula's value ends up.
  std::vector<Operand> results;
  int registers = 0;

  /// Roughly the instructions that one point costs.
  double cost() const;
};

/// Runs programs on one thread, with the best instruction set of the CPU.
class Interpreter {
 public:
  /// Runs instructions up to `end` or to a sum over rows, and returns where it stopped.
  using Execute = const Instruction* (*)(const Instruction* next, const Instruction* end,
                                         const double* inputs, std::size_t stride,
                                         double* registers, int count);

  Interpreter();

  /// Evaluates the first `count` points of a block, where input k of point i is at
  /// `inputs[k*stride + i]`. It may read on to the next multiple of `block_step`.
  void run(const Program& program, const double* inputs, std::size_t stride, int count) {
    if (registers_.size() <= static_cast<std::size_t>(program.registers)) {
      registers_.resize(program.registers + 1);
    }
    inputs_ = inputs;
    stride_ = stride;
    const Instruction* end = program.instructions.data() + program.instructions.size();
    for (const Instruction* next = program.instructions.data(); next != end; ++next) {
      next = execute_(next, end, inputs, stride, registers_[0].values, count);
      if (next == end) {
        return;
      }
      add_rows(program.sums[next->a], registers_[next->to], count);
    }
  }

  /// The values at one of the `results` of the last run.
  const double* values(Operand place) const {
    return place < 0 ? inputs_ + ~place * stride_ : registers_[place].values;
  }

 private:
  struct alignas(64) Register {
    double values[block_points];
  };

  void add_rows(const RowSum& sum, Register& result, int count);

  Execute execute_;
  std::vector<Register> registers_;
  std::vector<Register> row_registers_;
  const double* inputs_ = nullptr;
  std::size_t stride_ = 0;
};

}  // namespace tallywalk::kernels
