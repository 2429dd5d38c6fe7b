// Collects the instructions of a program, and gives them registers.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "kernels/program/program.hpp"

namespace tallywalk {

/// The number of operands of an instruction, other than a `row_loop`.
int arity(kernels::Code code);

/// Until `finish`, every value has an operand of its own.
class Assembler {
 public:
  /// A value that is in a register before the program starts. Such values take the first registers,
  /// in order, and keep them.
  kernels::Operand preset();
  /// An instruction that repeats an earlier one is not run again.
  kernels::Operand emit(kernels::Code code, kernels::Operand a = 0, kernels::Operand b = 0,
                        kernels::Operand c = 0, double number = 0);
  /// A value that the next loop will set.
  kernels::Operand loop_result() { return values_++; }
  /// A loop always runs, whether or not its results are needed.
  void emit(kernels::RowLoop loop);
  /// Drops what no result needs, and reuses the register of a value once it is dead.
  kernels::Program finish(std::vector<kernels::Operand> results) &&;

 private:
  std::vector<kernels::Operand*> operands(kernels::Instruction& instruction);
  std::vector<kernels::Operand*> outputs(kernels::Instruction& instruction);
  std::vector<kernels::Operand> last_uses(const std::vector<kernels::Operand>& results);

  using Key = std::tuple<kernels::Code, kernels::Operand, kernels::Operand, kernels::Operand,
                         std::uint64_t>;
  std::map<Key, kernels::Operand> known_;
  std::vector<kernels::Instruction> instructions_;
  std::vector<kernels::RowLoop> loops_;
  std::vector<kernels::Operand> presets_;
  kernels::Operand values_ = 0;
};

}  // namespace tallywalk
