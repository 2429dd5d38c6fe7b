#include "host/formula/assembler.hpp"

#include <bit>
#include <limits>

namespace tallywalk {

using kernels::Code;
using kernels::Instruction;
using kernels::Operand;

namespace {

constexpr Operand never_used = -1;
constexpr Operand always_live = std::numeric_limits<Operand>::max();

void add_outer(std::vector<kernels::RowLoop::Product>& products, std::vector<Operand*>& operands) {
  for (kernels::RowLoop::Product& product : products) {
    for (Operand& operand : product.outer) {
      operands.push_back(&operand);
    }
  }
}

}  // namespace

int arity(Code code) {
#define TALLYWALK_ARITY(name, operands, ...) operands,
  static constexpr int arities[] = {TALLYWALK_OPERATIONS(TALLYWALK_ARITY)
                                        TALLYWALK_FUSED_OPERATIONS(TALLYWALK_ARITY) 0};
#undef TALLYWALK_ARITY
  return arities[static_cast<int>(code)];
}

Operand Assembler::preset() {
  return presets_.emplace_back(values_++);
}

Operand Assembler::emit(Code code, Operand a, Operand b, Operand c, double number) {
  const auto [entry, is_new] =
      known_.try_emplace({code, a, b, c, std::bit_cast<std::uint64_t>(number)}, values_);
  if (is_new) {
    instructions_.push_back({code, values_++, a, b, c, number});
  }
  return entry->second;
}

void Assembler::emit(kernels::RowLoop loop) {
  loops_.push_back(std::move(loop));
  emit(Code::row_loop, static_cast<Operand>(loops_.size() - 1));
}

/// The values that an instruction reads, other than inputs.
std::vector<Operand*> Assembler::operands(Instruction& instruction) {
  std::vector<Operand*> read = {&instruction.a, &instruction.b, &instruction.c};
  read.resize(arity(instruction.code));
  if (instruction.code == Code::row_loop) {
    for (kernels::RowLoop::Link& argument : loops_[instruction.a].arguments) {
      read.push_back(&argument.outer);
    }
    add_outer(loops_[instruction.a].dots, read);
  }
  std::erase_if(read, [](const Operand* operand) { return *operand < 0; });
  return read;
}

/// The values that an instruction sets.
std::vector<Operand*> Assembler::outputs(Instruction& instruction) {
  if (instruction.code != Code::row_loop) {
    return {&instruction.to};
  }
  kernels::RowLoop& loop = loops_[instruction.a];
  std::vector<Operand*> set;
  for (auto* reductions : {&loop.totals, &loop.maxima, &loop.softplus_totals}) {
    for (kernels::RowLoop::Link& reduction : *reductions) {
      set.push_back(&reduction.outer);
    }
  }
  add_outer(loop.transposed, set);
  return set;
}

/// Finds, for each value, the last instruction that reads it, as that instruction's `to`.
std::vector<Operand> Assembler::last_uses(const std::vector<Operand>& results) {
  std::vector<Operand> last(values_, never_used);
  for (const auto& kept : {results, presets_}) {
    for (const Operand value : kept) {
      if (value >= 0) {
        last[value] = always_live;
      }
    }
  }
  for (std::size_t k = instructions_.size(); k-- > 0;) {
    Instruction& instruction = instructions_[k];
    if (last[instruction.to] != never_used || instruction.code == Code::row_loop) {
      for (const Operand* operand : operands(instruction)) {
        last[*operand] = std::max(last[*operand], instruction.to);
      }
    }
  }
  return last;
}

kernels::Program Assembler::finish(std::vector<Operand> results) && {
  std::vector<Operand> last = last_uses(results);
  kernels::Program program;
  std::vector<Operand> register_of(values_);
  for (const Operand value : presets_) {
    register_of[value] = program.registers++;
  }
  std::vector<Operand> unused;
  for (Instruction instruction : instructions_) {
    if (last[instruction.to] == never_used && instruction.code != Code::row_loop) {
      continue;
    }
    for (Operand* operand : operands(instruction)) {
      if (last[*operand] == instruction.to) {
        unused.push_back(register_of[*operand]);
        last[*operand] = never_used;
      }
      *operand = register_of[*operand];
    }
    for (Operand* output : outputs(instruction)) {
      if (unused.empty()) {
        unused.push_back(program.registers++);
      }
      *output = register_of[*output] = unused.back();
      unused.pop_back();
    }
    if (instruction.code == Code::row_loop) {
      instruction.to = 0;
    }
    program.instructions.push_back(instruction);
  }
  for (Operand& result : results) {
    result = result < 0 ? result : register_of[result];
  }
  program.results = std::move(results);
  program.sums = std::move(loops_);
  return program;
}

}  // namespace tallywalk
