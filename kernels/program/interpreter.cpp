#include "kernels/program/program.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/program/scratch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/program/interpreter.cpp"
#include <hwy/foreach_target.h>

#include "kernels/random/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {
namespace {

using L = CpuLanes<1>;
using Real = On<L, double>;
using Memory = Interpreter::Memory;
static_assert(block_step % L::count == 0);

/// These operations are long chains of dependent steps, so they run faster on more vectors at once.
/// Only AVX-512 has the registers for that.
constexpr bool is_latency_bound(Code code) {
  return L::count == block_step &&
         (code == Code::exp || code == Code::log || code == Code::log1p || code == Code::logistic ||
          code == Code::log1p_exp || code == Code::log_add_exp);
}

#define TALLYWALK_ON_LANES(Lanes, arity, expression)                                \
  {                                                                                 \
    using V = On<Lanes, double>;                                                    \
    [[maybe_unused]] const V number = constant;                                     \
    [[maybe_unused]] const V a = (arity) > 0 ? Lanes::load(first + lane) : number;  \
    [[maybe_unused]] const V b = (arity) > 1 ? Lanes::load(second + lane) : number; \
    [[maybe_unused]] const V c = (arity) > 2 ? Lanes::load(third + lane) : number;  \
    store(expression, to + lane);                                                   \
  }
#define TALLYWALK_FOR_LANES(name, arity, expression)             \
  case Code::name:                                               \
    if constexpr (is_latency_bound(Code::name)) {                \
      for (; lane + 2 * L::count <= count; lane += 2 * L::count) \
        TALLYWALK_ON_LANES(CpuLanes<2>, arity, expression)       \
    }                                                            \
    for (; lane < count; lane += L::count)                       \
      TALLYWALK_ON_LANES(L, arity, expression)                   \
    break;
#define TALLYWALK_ARGUMENTS_1 a
#define TALLYWALK_ARGUMENTS_2 a, b
#define TALLYWALK_ARGUMENTS_3 a, b, c
#define TALLYWALK_CASE(name, arity) \
  TALLYWALK_FOR_LANES(name, arity, op_##name(TALLYWALK_ARGUMENTS_##arity))

/// Runs instructions up to `end` or to a loop over rows, and returns where it stopped. Its
/// functions are inlined, since a call would pass their lanes through memory.
// NOLINTNEXTLINE(readability-function-size): the macros expand to a case for each operation.
__attribute__((flatten)) const Instruction* run_instructions(const Instruction* next,
                                                             const Instruction* end,
                                                             const Memory& where, int count) {
  // Copied whole, the members would be read in one load, which must wait for the caller's stores.
  const auto* const from = static_cast<const volatile Memory*>(&where);
  const Memory memory = {from->inputs, from->input_stride, from->registers, from->register_stride};
  for (; next != end; ++next) {
    const double* first = memory.at(next->a);
    const double* second = memory.at(next->b);
    const double* third = memory.at(next->c);
    const double constant = next->number;
    int lane = 0;
    double* to = memory.registers + next->to * memory.register_stride;
    switch (next->code) {
      TALLYWALK_OPERATIONS(TALLYWALK_CASE)
      TALLYWALK_FUSED_OPERATIONS(TALLYWALK_FOR_LANES)
      case Code::row_loop:
        return next;
    }
  }
  return end;
}

#include "kernels/program/matrix_product.inl"
#include "kernels/program/row_loop.inl"

/// Runs a program that has loops. It is kept apart so that the others start quickly.
TALLYWALK_RARE void execute_with_loops(const Program& program, const Memory& memory, int count,
                                       Interpreter::Scratch& scratch) {
  for (int k = 0; k < program.scattered; ++k) {
    for (int lane = 0; lane < count; lane += L::count) {
      store(Real(0.0), memory.registers + k * block_points + lane);
    }
  }
  const Instruction* next = program.instructions.data();
  const Instruction* end = next + program.instructions.size();
  while ((next = run_instructions(next, end, memory, count)) != end) {
    const RowLoop& loop = program.sums[next++->a];
    (loop.single_precision ? run_loop<float> : run_loop<double>)(loop, memory, count, scratch);
  }
}

void execute(const Program& program, const Memory& memory, int count,
             Interpreter::Scratch& scratch) {
  if (program.sums.empty()) {
    const Instruction* first = program.instructions.data();
    run_instructions(first, first + program.instructions.size(), memory, count);
  } else {
    execute_with_loops(program, memory, count, scratch);
  }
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
  std::size_t total = instructions.size() + scattered;
  for (const RowLoop& loop : sums) {
    std::size_t per_row = loop.body.size() + loop.gathers.size() + loop.totals.size() +
                          loop.maxima.size() + 2 * loop.softplus_totals.size() +
                          loop.scatters.size();
    // A term of a matrix product stays in registers, so it costs about half an instruction.
    for (const auto* products : {&loop.dots, &loop.transposed}) {
      for (const RowLoop::Product& product : *products) {
        per_row += (product.outer.size() + 1) / 2;
      }
    }
    total += loop.rows * per_row;
  }
  return static_cast<double>(total);
}

bool Program::has_matrix() const {
  return std::ranges::any_of(sums, [](const RowLoop& loop) { return !loop.matrices.empty(); });
}

Interpreter::Interpreter()
    : execute_(HWY_DYNAMIC_DISPATCH(own_execute)()), scratch_(std::make_unique<Scratch>()) {}

Interpreter::~Interpreter() = default;

}  // namespace tallywalk::kernels
#endif
