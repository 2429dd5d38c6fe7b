// Collects the instructions of a program, and gives them registers.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "kernels/cpu/program.hpp"

namespace tallywalk {

/// The number of operands of an instruction, other than a `row_sum`.
int arity(kernels::Code code);

/// Until `finish`, every value has a place of its own.
class Assembler {
 public:
  /// A value that is in a register before the program starts. Such values take the first registers,
  /// in order, and keep them.
  kernels::Place preset();
  /// An instruction that repeats an earlier one is not run again.
  kernels::Place emit(kernels::Code code, kernels::Place a = 0, kernels::Place b = 0,
                      kernels::Place c = 0, double number = 0);
  kernels::Place emit(kernels::RowSum sum);
  /// Drops what no result needs, and reuses the register of a value once it is dead.
  kernels::Program finish(std::vector<kernels::Place> results) &&;

 private:
  std::vector<kernels::Place*> operands(kernels::Instruction& instruction);
  std::vector<kernels::Place> last_uses(const std::vector<kernels::Place>& results);

  using Key =
      std::tuple<kernels::Code, kernels::Place, kernels::Place, kernels::Place, std::uint64_t>;
  std::map<Key, kernels::Place> known_;
  std::vector<kernels::Instruction> instructions_;
  std::vector<kernels::RowSum> sums_;
  std::vector<kernels::Place> presets_;
  kernels::Place values_ = 0;
};

}  // namespace tallywalk
