#include "host/formula/cuda_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

#include "host/formula/assembler.hpp"
#include "kernels/lanes/formula_data.hpp"

namespace tallywalk {
namespace {

using kernels::Code;
using kernels::Instruction;
using kernels::Operand;
using kernels::RowLoop;

/// The expression that an instruction computes, in terms of a, b, c and number.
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

/// The names of the operands of a program, or of the body of a loop.
struct Names {
  const char* registers;
  const char* inputs;
  /// The scattered registers are the results themselves.
  int scattered = 0;
  /// The distance between inputs.
  std::size_t stride = 1;

  std::string operator()(Operand operand) const {
    return operand < 0           ? fmt::format("{}[{}]", inputs, ~operand * stride)
           : operand < scattered ? fmt::format("results[{}]", operand)
                                 : fmt::format("{}[{}]", registers, operand - scattered);
  }
};

/// Gives a constant its place, and returns the expression that reads it. The few that let the
/// compiler simplify an operation stay literals.
std::string place_number(double number, std::vector<double>& data, std::vector<double>* numbers) {
  if (numbers == nullptr || !std::isfinite(number) || number == 0 || std::abs(number) == 1 ||
      number == 2) {
    return print_number(number);
  }
  const bool fits = numbers->size() < kernels::FormulaData::most_numbers;
  std::vector<double>& list = fits ? *numbers : data;
  list.push_back(number);
  return fmt::format("data.{}[{}]", fits ? "numbers" : "tables", list.size() - 1);
}

std::string print(const Instruction& instruction, const Names& name, std::vector<double>& data,
                  std::vector<double>* numbers) {
  std::string text =
      "  { const Lane<double> number = " + place_number(instruction.number, data, numbers);
  const Operand operands[] = {instruction.a, instruction.b, instruction.c};
  for (int k = 0; k < arity(instruction.code); ++k) {
    text += fmt::format(", {} = {}", "abc"[k], name(operands[k]));
  }
  return text + fmt::format("; {} = {}; }}\n", name(instruction.to), expression(instruction.code));
}

/// Prints a loop as three pieces of text: what comes before it, its body, and what follows it.
class LoopPrinter {
 public:
  LoopPrinter(const RowLoop& loop, const Names& outer, std::vector<double>& data,
              std::vector<double>* numbers)
      : loop_(loop),
        outer_(outer),
        data_(data),
        numbers_(numbers),
        real_(loop.single_precision ? "float" : "double"),
        inner_{"s", "row", 0, loop.stride} {}

  std::string operator()() && {
    // Tables go by column, so that the threads of a team read neighbouring values.
    const std::string columns = table("double", loop_.columns);
    for (std::size_t k = 0; k < loop_.matrices.size(); ++k) {
      const kernels::DesignMatrix& matrix = loop_.matrices[k];
      body_ += fmt::format("  const {}* m{} = {} + k;\n", real_, k,
                           loop_.single_precision ? table("float", matrix.floats.by_column)
                                                  : table("double", matrix.doubles.by_column));
    }
    print_loads();
    for (const Instruction& instruction : loop_.body) {
      body_ += print(instruction, inner_, data_, numbers_);
    }
    print_reductions();
    return fmt::format(
        "  {{\n  Lane<double> s[{}];\n{}"
        "  for (u64 k = own.first(); k < {}; k += own.step()) {{\n"
        "  const double* row = {} + k;\n{}  }}\n{}  }}\n",
        loop_.registers + 1, before_, loop_.rows, columns, body_, after_);
  }

 private:
  /// Appends values to the data, aligned for loads of 16 bytes, and returns a pointer to them.
  template <class T>
  std::string table(const char* type, const std::vector<T>& values) {
    const std::size_t offset = (data_.size() + 1) / 2 * 2;
    data_.resize(offset + (values.size() * sizeof(T) + sizeof(double) - 1) / sizeof(double));
    std::ranges::copy(std::as_bytes(std::span(values)),
                      std::as_writable_bytes(std::span(data_).subspan(offset)).begin());
    return fmt::format("reinterpret_cast<const {}*>(data + {})", type, offset);
  }

  /// The head of a loop over a matrix's columns. Unrolled, it keeps its vector in registers.
  static std::string for_columns(const RowLoop::Product& product) {
    constexpr std::size_t most_in_registers = 128;
    return fmt::format("#pragma unroll {}\n  for (int j = 0; j < {}; ++j)",
                       product.outer.size() <= most_in_registers ? product.outer.size() : 4,
                       product.outer.size());
  }

  void print_loads() {
    for (const auto [to, from] : loop_.arguments) {
      before_ += fmt::format("  {} = {};\n", inner_(to), outer_(from));
    }
    for (const RowLoop::Index& gather : loop_.gathers) {
      body_ +=
          fmt::format("  {} = inputs[{}[k]];\n", inner_(gather.inner), table("int", gather.by_row));
    }
    for (const RowLoop::Product& dot : loop_.dots) {
      before_ += fmt::format("  Lane<{}> c{}[{}];\n", real_, dot.inner, dot.outer.size());
      for (std::size_t j = 0; j < dot.outer.size(); ++j) {
        before_ += fmt::format("  c{}[{}] = convert<{}>(Lane<double>({}));\n", dot.inner, j, real_,
                               outer_(dot.outer[j]));
      }
      body_ += fmt::format(
          "  {{ Lane<{0}> dot = {0}(0);\n{1} dot = fma(Lane<{0}>(m{2}[j * {5}L]), c{3}[j], dot);\n"
          "  {4} = convert<double>(dot); }}\n",
          real_, for_columns(dot), dot.matrix, dot.inner, inner_(dot.inner), loop_.stride);
    }
  }

  void print_reductions() {
    int number = 0;
    for (const auto [from, to] : loop_.totals) {
      before_ += fmt::format("  Lane<double> t{} = 0.0;\n", ++number);
      body_ += fmt::format("  t{0} = t{0} + Lane<double>({1});\n", number, inner_(from));
      after_ += fmt::format("  {} = own.total(t{});\n", outer_(to), number);
    }
    for (const auto [from, to] : loop_.maxima) {
      before_ += fmt::format("  Lane<double> t{} = {};\n", ++number, print_number(-HUGE_VAL));
      body_ += fmt::format("  t{0} = op_max(t{0}, Lane<double>({1}));\n", number, inner_(from));
      after_ += fmt::format("  {} = own.maximum(t{});\n", outer_(to), number);
    }
    for (const auto [from, to] : loop_.softplus_totals) {
      before_ += fmt::format("  SoftplusSum<Lane<double>> t{} = {{0.0, 0.0}};\n", ++number);
      body_ += fmt::format(
          "  t{0}.add({1});\n  if (t{0}.excess.value > 1e300) t{0} = {{t{0}.total(), 0.0}};\n",
          number, inner_(from));
      after_ += fmt::format("  {} = own.total(t{}.total());\n", outer_(to), number);
    }
    for (const RowLoop::Product& product : loop_.transposed) {
      before_ += fmt::format("  Lane<{0}> t{1}[{2}];\n{3} t{1}[j] = {0}(0);\n", real_, ++number,
                             product.outer.size(), for_columns(product));
      body_ += fmt::format(
          "  {{ const Lane<{0}> factor = convert<{0}>(Lane<double>({1}));\n"
          "{2} t{3}[j] = fma(Lane<{0}>(m{4}[j * {5}L]), factor, t{3}[j]); }}\n",
          real_, inner_(product.inner), for_columns(product), number, product.matrix, loop_.stride);
      for (std::size_t j = 0; j < product.outer.size(); ++j) {
        after_ += fmt::format("  {} = own.total(convert<double>(t{}[{}]));\n",
                              outer_(product.outer[j]), number, j);
      }
    }
    for (const RowLoop::Index& scatter : loop_.scatters) {
      body_ +=
          fmt::format("  {{ Lane<double>& sum = results[{}[k]]; sum = sum + Lane<double>({}); }}\n",
                      table("int", scatter.by_row), inner_(scatter.inner));
    }
  }

  const RowLoop& loop_;
  const Names& outer_;
  std::vector<double>& data_;
  std::vector<double>* numbers_;
  const char* real_;
  const Names inner_;
  std::string before_;
  std::string body_;
  std::string after_;
};

}  // namespace

std::string print_number(double number) {
  return fmt::format("__longlong_as_double({:#x}ULL)", std::bit_cast<std::uint64_t>(number));
}

std::string print_function(const std::string& name, const kernels::Program& program,
                           std::vector<double>& data, std::vector<double>* numbers) {
  const Names outer = {"r", "inputs", program.scattered};
  std::string text = fmt::format(
      "template <class In, class Out, class Rows = AllRows>\n"
      "__device__ inline void {}(In inputs, {} data, Out results, Rows own = {{}}) {{\n"
      "  Lane<double> r[{}];\n",
      name, numbers == nullptr ? "const double*" : "const FormulaData&",
      program.registers - program.scattered + 1);
  if (program.scattered > 0) {
    text += fmt::format("  for (int k = 0; k < {}; ++k) results[k] = 0.0;\n", program.scattered);
  }
  const auto scatters = [](const RowLoop& loop) { return !loop.scatters.empty(); };
  auto scatters_left = std::ranges::count_if(program.sums, scatters);
  for (const Instruction& instruction : program.instructions) {
    if (instruction.code != Code::row_loop) {
      text += print(instruction, outer, data, numbers);
      continue;
    }
    text += LoopPrinter(program.sums[instruction.a], outer, data, numbers)();
    // Each thread has scattered only its own rows, and nothing reads the sums before this.
    if (scatters(program.sums[instruction.a]) && --scatters_left == 0) {
      text += fmt::format("  for (int k = 0; k < {}; ++k) results[k] = own.total(results[k]);\n",
                          program.scattered);
    }
  }
  for (int k = 0; k < std::ssize(program.results); ++k) {
    if (k >= program.scattered || program.results[k] != k) {
      text += fmt::format("  results[{}] = {};\n", k, outer(program.results[k]));
    }
  }
  return text + "}\n";
}

}  // namespace tallywalk
