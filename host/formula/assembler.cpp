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

Operand Assembler::emit(kernels::RowSum sum) {
  sums_.push_back(std::move(sum));
  return emit(Code::row_sum, static_cast<Operand>(sums_.size() - 1));
}

/// The operands that are not inputs.
std::vector<Operand*> Assembler::operands(Instruction& instruction) {
  std::vector<Operand*> places = {&instruction.a, &instruction.b, &instruction.c};
  places.resize(arity(instruction.code));
  if (instruction.code == Code::row_sum) {
    for (Operand& argument : sums_[instruction.a].arguments) {
      places.push_back(&argument);
    }
  }
  std::erase_if(places, [](const Operand* place) { return *place < 0; });
  return places;
}

/// For each value, the value that is the last to be computed from it.
std::vector<Operand> Assembler::last_uses(const std::vector<Operand>& results) {
  std::vector<Operand> last(values_, never_used);
  for (const auto& kept : {results, presets_}) {
    for (const Operand place : kept) {
      if (place >= 0) {
        last[place] = always_live;
      }
    }
  }
  for (std::size_t k = instructions_.size(); k-- > 0;) {
    Instruction& instruction = instructions_[k];
    if (last[instruction.to] != never_used) {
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
    if (last[instruction.to] == never_used) {
      continue;
    }
    for (Operand* operand : operands(instruction)) {
      if (last[*operand] == instruction.to) {
        unused.push_back(register_of[*operand]);
        last[*operand] = never_used;
      }
      *operand = register_of[*operand];
    }
    if (unused.empty()) {
      unused.push_back(program.registers++);
    }
    instruction.to = register_of[instruction.to] = unused.back();
    unused.pop_back();
    program.instructions.push_back(instruction);
  }
  for (Operand& result : results) {
    result = result < 0 ? result : register_of[result];
  }
  program.results = std::move(results);
  program.sums = std::move(sums_);
  return program;
}

}  // namespace tallywalk
