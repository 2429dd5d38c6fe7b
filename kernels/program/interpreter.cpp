#include "kernels/program/program.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/program/interpreter.cpp"
#include <hwy/foreach_target.h>

#include "kernels/random/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {
namespace {

using L = CpuLanes<1>;
using Real = On<L, double>;
static_assert(block_step % L::count == 0);

#define TALLYWALK_FOR_LANES(name, arity, expression)                                 \
  case Code::name:                                                                   \
    for (int lane = 0; lane < count; lane += L::count) {                             \
      [[maybe_unused]] const Real a = (arity) > 0 ? L::load(first + lane) : number;  \
      [[maybe_unused]] const Real b = (arity) > 1 ? L::load(second + lane) : number; \
      [[maybe_unused]] const Real c = (arity) > 2 ? L::load(third + lane) : number;  \
      store(expression, to + lane);                                                  \
    }                                                                                \
    break;
#define TALLYWALK_ARGUMENTS_1 a
#define TALLYWALK_ARGUMENTS_2 a, b
#define TALLYWALK_ARGUMENTS_3 a, b, c
#define TALLYWALK_CASE(name, arity) \
  TALLYWALK_FOR_LANES(name, arity, op_##name(TALLYWALK_ARGUMENTS_##arity))

const Instruction* execute(const Instruction* next, const Instruction* end, const double* inputs,
                           std::size_t stride, double* registers, int count) {
  const auto locate = [&](Operand place) -> const double* {
    return place < 0 ? inputs + ~place * stride : registers + place * block_points;
  };
  for (; next != end; ++next) {
    const double* first = locate(next->a);
    const double* second = locate(next->b);
    const double* third = locate(next->c);
    const Real number = next->number;
    double* to = registers + next->to * block_points;
    switch (next->code) {
      TALLYWALK_OPERATIONS(TALLYWALK_CASE)
      TALLYWALK_FUSED_OPERATIONS(TALLYWALK_FOR_LANES)
      case Code::row_sum:
        return next;
    }
  }
  return end;
}

Interpreter::Execute own_execute() {
  return execute;
}

}  // namespace
}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {

HWY_EXPORT(own_execute);

double Program::cost() const {
  auto total = static_cast<double>(instructions.size());
  for (const RowSum& sum : sums) {
    total += static_cast<double>(sum.rows * sum.body.size());
  }
  return total;
}

Interpreter::Interpreter() : execute_(HWY_DYNAMIC_DISPATCH(own_execute)()) {}

// The lanes run over rows here, so that a few chains cost no more each than many. There are
// `block_points` partial sums on every instruction set, which therefore all give the same bits.
void Interpreter::add_rows(const RowSum& sum, Register& result, int count) {
  if (std::ssize(row_registers_) < sum.registers) {
    row_registers_.resize(sum.registers);
  }
  double* partial = row_registers_[0].values;
  const auto add_block = [&](std::size_t row, int rows) {
    execute_(sum.body.data(), sum.body.data() + sum.body.size(), sum.columns.data() + row,
             sum.stride, partial, rows);
  };
  const int left_over = static_cast<int>(sum.rows % block_points);
  for (int point = 0; point < count; ++point) {
    for (std::size_t k = 0; k < sum.arguments.size(); ++k) {
      std::ranges::fill(row_registers_[k + 1].values, values(sum.arguments[k])[point]);
    }
    // The short block comes first, so that the terms of its padding can be wiped.
    std::fill_n(partial, block_points, 0.0);
    add_block(sum.rows - left_over, left_over);
    std::fill(partial + left_over, partial + block_points, 0.0);
    for (std::size_t row = 0; row + block_points <= sum.rows; row += block_points) {
      add_block(row, block_points);
    }
    for (int half = block_points / 2; half > 0; half /= 2) {
      std::transform(partial, partial + half, partial + half, partial, std::plus());
    }
    result.values[point] = partial[0];
  }
}

}  // namespace tallywalk::kernels
#endif
