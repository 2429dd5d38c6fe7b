#include "host/formula/cuda_source.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstdint>

#include "host/formula/assembler.hpp"

namespace tallywalk {
namespace {

using kernels::Code;
using kernels::Instruction;
using kernels::Operand;

/// In terms of a, b, c and number.
const char* expression(Code code) {
#define TALLYWALK_OPERANDS_1 "(a)"
#define TALLYWALK_OPERANDS_2 "(a, b)"
#define TALLYWALK_OPERANDS_3 "(a, b, c)"
#define TALLYWALK_CALL(name, operands) "op_" #name TALLYWALK_OPERANDS_##operands,
#define TALLYWALK_TEXT(name, operands, text) #text,
  static constexpr const char* expressions[] = {TALLYWALK_OPERATIONS(TALLYWALK_CALL)
                                                    TALLYWALK_FUSED_OPERATIONS(TALLYWALK_TEXT)};
  return expressions[static_cast<int>(code)];
}

/// The names of the places of a program, or of the body of a sum.
struct Names {
  const char* registers;
  const char* inputs;

  std::string operator()(Operand place) const {
    return place < 0 ? fmt::format("{}[{}]", inputs, ~place)
                     : fmt::format("{}[{}]", registers, place);
  }
};

constexpr Names outer = {"r", "inputs"};
constexpr Names inner = {"s", "row"};

std::string print(const Instruction& instruction, const Names& name) {
  std::string text =
      fmt::format("  {{ const Lane<double> number = {}", print_number(instruction.number));
  const Operand operands[] = {instruction.a, instruction.b, instruction.c};
  for (int k = 0; k < arity(instruction.code); ++k) {
    text += fmt::format(", {} = {}", "abc"[k], name(operands[k]));
  }
  return text + fmt::format("; {} = {}; }}\n", name(instruction.to), expression(instruction.code));
}

std::string print(const kernels::RowSum& sum, Operand to, std::vector<double>& data) {
  std::string text = fmt::format("  {{\n  Lane<double> s[{}];\n  s[0] = 0.0;\n", sum.registers);
  for (std::size_t k = 0; k < sum.arguments.size(); ++k) {
    text += fmt::format("  s[{}] = {};\n", k + 1, outer(sum.arguments[k]));
  }
  const std::size_t columns = sum.columns.size() / sum.stride;
  text += fmt::format("  for (u64 k = 0; k < {}; ++k) {{\n", sum.rows);
  text += fmt::format("  const double* row = data + {} + k * {};\n", data.size(), columns);
  for (std::size_t row = 0; row < sum.rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      data.push_back(sum.columns[column * sum.stride + row]);
    }
  }
  for (const Instruction& instruction : sum.body) {
    text += print(instruction, inner);
  }
  return text + fmt::format("  }}\n  {} = s[0];\n  }}\n", outer(to));
}

}  // namespace

std::string print_number(double number) {
  return fmt::format("__longlong_as_double({:#x}ULL)", std::bit_cast<std::uint64_t>(number));
}

std::string print_function(const std::string& name, const kernels::Program& program,
                           std::vector<double>& data) {
  std::string text = fmt::format(
      "__device__ inline void {}(const Lane<double>* inputs, const double* data, "
      "Lane<double>* results) {{\n  Lane<double> r[{}];\n",
      name, program.registers + 1);
  for (const Instruction& instruction : program.instructions) {
    text += instruction.code == Code::row_sum
                ? print(program.sums[instruction.a], instruction.to, data)
                : print(instruction, outer);
  }
  for (std::size_t k = 0; k < program.results.size(); ++k) {
    text += fmt::format("  results[{}] = {};\n", k, outer(program.results[k]));
  }
  return text + "}\n";
}

}  // namespace tallywalk
