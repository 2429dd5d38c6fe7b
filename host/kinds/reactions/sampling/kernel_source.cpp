// Prints a network's structure as the constants of a CUDA kernel. No text of the user's gets into
// it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/formula/cuda_source.hpp"
#include "host/kinds/reactions/sampling/compile.hpp"
#include "kernels/reactions/step/launch.hpp"

namespace tallywalk {
namespace {

constexpr const char* kernel_text = R"(
extern "C" __global__ void __launch_bounds__(reaction_threads)
    reactions_kernel(const __grid_constant__ ReactionLaunch launch,
                     const __grid_constant__ RoundKeys keys) {
  simulate_reactions<Network>(launch, keys);
}
)";

std::string entry_text(int entry) {
  return std::to_string(entry);
}

std::string entry_text(kernels::Family family) {
  return fmt::format("Family({})", static_cast<int>(family));
}

std::string entry_text(const kernels::RateFactors& rate) {
  return fmt::format("{{{}, {}}}", rate.first, rate.second);
}

std::string entry_text(const kernels::VariableCoefficient& term) {
  return fmt::format("{{{}, {}, {}, {}}}", term.reaction, term.species, term.sign,
                     entry_text(term.family));
}

/// Collects the tables, and the statements that fill in a `NetworkView` called `net`.
struct ViewPrinter {
  std::string tables;
  std::string statements;

  void number(const char* member, int value) {
    statements += fmt::format("    net.{} = {};\n", member, value);
  }

  template <class T>
  void table(const char* member, const char* type, const std::vector<T>& entries) {
    const std::size_t name = tables.size();
    tables += fmt::format("static __device__ constexpr {} table_{}[] = {{", type, name);
    for (const T& entry : entries) {
      tables += entry_text(entry) + ", ";
    }
    tables += "{}};\n";
    statements += fmt::format("    net.{} = table_{};\n", member, name);
  }
};

ViewPrinter print_view(const kernels::CompiledNetwork& network, bool rolled) {
  const kernels::NetworkView net = network.view(rolled, rolled);
  ViewPrinter printer;
#define TALLYWALK_NUMBER(member) printer.number(#member, net.member)
  TALLYWALK_NUMBER(species);
  TALLYWALK_NUMBER(reactions);
  TALLYWALK_NUMBER(bisects);
  TALLYWALK_NUMBER(sparse);
  TALLYWALK_NUMBER(change_stride);
  TALLYWALK_NUMBER(formula_rates);
  TALLYWALK_NUMBER(thinned);
  TALLYWALK_NUMBER(tabled_populations);
  TALLYWALK_NUMBER(coefficient_count);
  TALLYWALK_NUMBER(tabled_parameters);
  TALLYWALK_NUMBER(drawn_parameters);
  TALLYWALK_NUMBER(start.count);
  TALLYWALK_NUMBER(watch.count);
  TALLYWALK_NUMBER(assign.count);
  TALLYWALK_NUMBER(defined);
  TALLYWALK_NUMBER(outcomes);
  TALLYWALK_NUMBER(tracks_time);
  TALLYWALK_NUMBER(time_slot);
  TALLYWALK_NUMBER(boundary_width);
  TALLYWALK_NUMBER(fired_slot);
  TALLYWALK_NUMBER(due_slot);
  TALLYWALK_NUMBER(stopped_slot);
  TALLYWALK_NUMBER(row_slot);
  TALLYWALK_NUMBER(first_coefficient_slot);
#undef TALLYWALK_NUMBER
  printer.table("rate_factors", "RateFactors", network.rate_factors);
  printer.table("thinned_reactions", "i32", network.thinned_reactions);
  printer.table("rate_species", "i32", network.rate_species);
  printer.table("coefficients", "VariableCoefficient", network.coefficients);
  printer.table("parameter_families", "Family", network.parameter_families);
  printer.table("start.slots", "i32", network.start_targets);
  printer.table("watch.slots", "i32", network.watch_targets);
  printer.table("assign.slots", "i32", network.assign_targets);
  return printer;
}

}  // namespace

kernels::PrintedNetwork print_reaction_kernel(const kernels::CompiledNetwork& network) {
  kernels::PrintedNetwork printed;
  const kernels::NetworkView& shape = network.shape;
  const bool rolled = shape.reactions + 2 * shape.species > kernels::most_unrolled_entries;
  std::string functions;
  std::string calls;
  std::size_t results = 0;
  // The rates come first, so that their constants are among the kernel's arguments.
  for (int k = 0; k < (network.general ? kernels::stage_count : 1); ++k) {
    const int stage = (static_cast<int>(kernels::Stage::rates) + k) % kernels::stage_count;
    if (const kernels::Program& program = network.programs[stage]; !program.results.empty()) {
      functions +=
          print_function(fmt::format("stage_{}", stage), program, printed.tables, &printed.numbers);
      calls +=
          fmt::format("    if (stage == Stage({0})) stage_{0}(inputs, data, values);\n", stage);
      results = std::max(results, program.results.size());
    }
  }
  const ViewPrinter view = print_view(network, rolled);
  printed.text = fmt::format(
      "namespace tallywalk::kernels::one_lane {{\n{}{}"
      "struct Network {{\n"
      "  static constexpr bool general = {}, unrolled = {};\n"
      "  static constexpr int species = {}, reactions = {}, factors = {}, variables = {};\n"
      "  static constexpr int results = {};\n"
      "  static __device__ __forceinline__ NetworkView view() {{\n"
      "    NetworkView net = {{}};\n{}    return net;\n  }}\n"
      "  static __device__ __forceinline__ void run(Stage stage, const Lane<double>* inputs,\n"
      "      const FormulaData& data, Lane<double>* values) {{\n{}  }}\n}};\n{}}}\n",
      view.tables, functions, network.general, !rolled, shape.species, shape.reactions,
      shape.species + shape.formula_rates, network.general ? network.variables : 0, results,
      view.statements, calls, kernel_text);
  return printed;
}

}  // namespace tallywalk
