// Formulas as straight-line programs, each of whose instructions covers a block of points.
#pragma once

#include <cstddef>
#include <memory>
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
  TALLYWALK_OPERATIONS(TALLYWALK_NAME) TALLYWALK_FUSED_OPERATIONS(TALLYWALK_NAME) row_loop
};
#undef TALLYWALK_NAME

/// Register k is the operand k, and input k is the operand ~k.
using Operand = i32;

struct Instruction {
  Code code;
  Operand to = 0;
  /// The operands. For a `row_loop`, `a` is its position in the program's `sums`.
  Operand a = 0;
  Operand b = 0;
  Operand c = 0;
  double number = 0;
};

/// A regression's design matrix, stored in both orders, either in double or in float32.
struct DesignMatrix {
  template <class T>
  struct Orders {
    /// Row r begins at r*width. `block_step` values of padding follow the last.
    std::vector<T> by_row;
    /// Column k begins at k times the loop's stride.
    std::vector<T> by_column;
  };

  int width = 0;
  Orders<double> doubles;
  Orders<float> floats;
};

/// A loop over the rows of the data, which computes several sums at once. Its body has registers of
/// its own, and its inputs are the columns. In each member below, `inner` is an operand of the body
/// and `outer` is one of the program.
struct RowLoop {
  /// A value that passes between the program and the body.
  struct Link {
    Operand inner;
    Operand outer;
  };
  /// A product with `matrices[matrix]`, which has one `outer` operand for each of its columns.
  struct Product {
    Operand inner;
    int matrix;
    std::vector<Operand> outer;
  };
  /// Names one input, or one result, for each row.
  struct Index {
    Operand inner;
    std::vector<i32> by_row;
  };

  std::size_t rows = 0;
  /// Column k begins at k*stride, and is padded to a multiple of `block_step`.
  std::vector<double> columns;
  std::size_t stride = 0;
  std::vector<DesignMatrix> matrices;
  bool single_precision = false;

  /// Before the body runs, `inner` is set to `outer`, to the dot product of the matrix's row with
  /// `outer`, or to the row's input.
  std::vector<Link> arguments;
  std::vector<Product> dots;
  std::vector<Index> gathers;

  std::vector<Instruction> body;
  int registers = 0;

  /// Afterwards, `outer` is the sum of `inner` over the rows, its maximum, or its product with the
  /// transposed matrix. A scatter adds `inner` to the row's scattered register.
  std::vector<Link> totals;
  std::vector<Link> maxima;
  /// Each `outer` is the sum of log(1 + exp(`inner`)), which needs only one logarithm for many
  /// rows.
  std::vector<Link> softplus_totals;
  std::vector<Product> transposed;
  std::vector<Index> scatters;

  std::size_t column_count() const { return columns.size() / stride; }
};

struct Program {
  std::vector<Instruction> instructions;
  std::vector<RowLoop> sums;
  /// Where each formula's value ends up.
  std::vector<Operand> results;
  int registers = 0;
  /// This many of the first registers start at 0, and loops add to them. Register k is then either
  /// result k or a part of it.
  int scattered = 0;

  /// Roughly the instructions that one point costs.
  double cost() const;
  /// Whether a loop multiplies by a design matrix.
  bool has_matrix() const;
};

/// Runs programs on one thread, with the best instruction set of the CPU. A point's results depend
/// neither on the instruction set nor on the other points.
class Interpreter {
 public:
  /// The values that instructions work on. Input k of point i is `inputs[k*input_stride + i]`.
  struct Memory {
    const double* inputs;
    std::size_t input_stride;
    double* registers;
    std::size_t register_stride;

    const double* at(Operand operand) const {
      return operand < 0 ? inputs + ~operand * input_stride : registers + operand * register_stride;
    }
  };

  /// The working memory of loops, which is kept between runs.
  struct Scratch;
  using Execute = void (*)(const Program& program, const Memory& memory, int count,
                           Scratch& scratch);

  Interpreter();
  /// A copy has working memory of its own.
  Interpreter(const Interpreter& /*other*/) : Interpreter() {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  Interpreter& operator=(const Interpreter& /*other*/) { return *this; }
  ~Interpreter();

  /// Evaluates the first `count` points of a block, where input k of point i is at
  /// `inputs[k*stride + i]`. It may read on to the next multiple of `block_step`.
  void run(const Program& program, const double* inputs, std::size_t stride, int count) {
    if (registers_.size() <= static_cast<std::size_t>(program.registers)) {
      registers_.resize(program.registers + 1);
    }
    memory_ = {inputs, stride, registers_[0].values, block_points};
    execute_(program, memory_, count, *scratch_);
  }

  /// The values at one of the `results` of the last run.
  const double* values(Operand result) const { return memory_.at(result); }

 private:
  struct alignas(64) Register {
    double values[block_points];
  };

  Execute execute_;
  std::vector<Register> registers_;
  std::unique_ptr<Scratch> scratch_;
  Memory memory_ = {};
};

}  // namespace tallywalk::kernels
