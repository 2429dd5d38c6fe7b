#include "host/kinds/mcmc/sampling/kernel_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/formula/cuda_source.hpp"

namespace tallywalk {
namespace {

/// The kernel around the printed formulas, which are the model of its move.
constexpr const char* kernel_template = R"(
namespace tallywalk::kernels::one_lane {{
{functions}
using Real = Lane<double>;
using Team = RowTeam<{team}>;
using Workspace = ThreadWorkspace<{variables}>;

struct Model : ColumnsInMemory {{
  static constexpr bool only_normal = {only_normal};
  static constexpr bool unrolls_steps = {unrolls_steps};
  const double* data;
  const double* transform;

  __device__ Real log_density(const Real* point, Flag) const {{
    Real value;
    target(point, data, &value, Team());
    return value;
  }}
  __device__ Real log_density(const Real* point, Flag, Real* partials) const {{
    Real value;
    with_gradient(point, data, GradientResults{{value, partials}}, Team());
    return value;
  }}
  __device__ void gradient(const Real* point, Flag, Real* partials) const {{
    Real unused;
    only_gradient(point, data, GradientResults{{unused, partials}}, Team());
  }}
  __device__ void report(const Real* point, Real* values) const {{ {report} }}

{constant_columns}
  __device__ int statements() const {{ return {statements}; }}
  __device__ int normals() const {{ return {normals}; }}
  __device__ Statement statement(int k) const {{
    switch (k) {{ {lines} }}
    __builtin_unreachable();
  }}
  __device__ ParameterValues<Real> arguments(int k, const Real* point) const {{
    Real values[3] = {{0.0, 0.0, 0.0}};
    switch (k) {{ {argument_calls} }}
    return {{values[0], values[1], values[2]}};
  }}
  __device__ Real conditional(int k, const Real* point) const {{
    Real value = 0.0;
    switch (k) {{ {conditional_calls} }}
    return value;
  }}
}};

extern "C" __global__ void __launch_bounds__(gpu_segment_threads)
advance(const __grid_constant__ GpuSegment given) {{
  GpuSegment launch = given;
  {known_fields}
  advance_chains<{variables}, {reported}, Team, {move}>(
      launch, Model{{{{}}, launch.segment.data, launch.segment.transform}});
}}
}}
)";

/// A GPU needs about this many threads to be busy.
constexpr std::uint64_t busy_threads = std::uint64_t{1} << 17;
/// A thread's share of the rows must outweigh the rest of a step, which every thread repeats.
constexpr std::size_t fewest_rows_a_thread = 16;
/// A thread needs as many rows again for so many scattered results.
constexpr int scattered_a_row_share = 16;

struct MoveType {
  const char* operator()(const kernels::RandomWalkPlan& /*move*/) const {
    return "MetropolisMove<Workspace, Model, NormalProposal<Workspace>>";
  }
  const char* operator()(const kernels::StatedProposalPlan& /*move*/) const {
    return "MetropolisMove<Workspace, Model, StatedProposal<Workspace, Model>>";
  }
  const char* operator()(const kernels::HamiltonianPlan& /*move*/) const {
    return "HamiltonianMove<Workspace, Model>";
  }
  const char* operator()(const kernels::GibbsPlan& /*move*/) const {
    return "GibbsMove<Workspace, Model>";
  }
  const char* operator()(const ProposalFunction& /*move*/) const {
    throw std::logic_error("a proposal that is a function has no printed kernel");
  }
};

/// The most rows in a sum of the program, discounted for the scattered results, which each thread
/// of a team must clear and then exchange with the others.
std::size_t shared_rows(const kernels::Program& program) {
  std::size_t most = 0;
  for (const auto& loop : program.sums) {
    most = std::max(most, loop.rows);
  }
  return most / (1 + program.scattered / scattered_a_row_share);
}

std::size_t shared_rows(const kernels::SamplerPlan& plan) {
  if (const auto* move = std::get_if<kernels::HamiltonianPlan>(&plan.move)) {
    return shared_rows(move->value_and_gradient);
  }
  std::size_t most = shared_rows(plan.density.program);
  std::visit(
      [&]<class Move>(const Move& move) {
        if constexpr (std::is_base_of_v<kernels::StatementList, Move>) {
          for (const kernels::StatementList::Line& line : move.lines) {
            most = std::max({most, shared_rows(line.arguments), shared_rows(line.conditional)});
          }
        }
      },
      plan.move);
  return most;
}

class SamplerPrinter {
 public:
  explicit SamplerPrinter(const kernels::SamplerPlan& plan) : plan_(plan) {
    const kernels::HamiltonianPlan none;
    const auto* hamiltonian = std::get_if<kernels::HamiltonianPlan>(&plan.move);
    const kernels::HamiltonianPlan& gradients = hamiltonian != nullptr ? *hamiltonian : none;
    add_function("target", hamiltonian != nullptr ? none.gradient : plan.density.program);
    add_function("with_gradient", gradients.value_and_gradient);
    add_function("only_gradient", gradients.gradient);
    functions_ += print_function("derive", plan.report, data_);
    if (const auto* sweep = std::get_if<kernels::GibbsPlan>(&plan.move)) {
      add_statements(*sweep);
    } else if (const auto* proposal = std::get_if<kernels::StatedProposalPlan>(&plan.move)) {
      add_statements(*proposal);
    }
  }

  kernels::GpuSteps steps(unsigned team) && {
    using fmt::arg;
    const std::string text = fmt::format(
        kernel_template, arg("functions", functions_), arg("team", team),
        arg("variables", plan_.variables), arg("reported", plan_.columns().reported),
        arg("only_normal", list_.has_only_normals()), arg("unrolls_steps", has_short_steps()),
        arg("report", report()), arg("constant_columns", constant_columns()),
        arg("known_fields", known_fields()), arg("statements", list_.lines.size()),
        arg("normals", list_.normals()), arg("lines", lines_),
        arg("argument_calls", argument_calls_), arg("conditional_calls", conditional_calls_),
        arg("move", std::visit(MoveType(), plan_.move)));
    return {.source = kernels::KernelSource(text), .data = std::move(data_), .team = team};
  }

 private:
  void add_function(const std::string& name, const kernels::Program& program) {
    functions_ += print_function(name, program, data_);
  }

  void add_statements(const kernels::StatementList& list) {
    for (std::size_t k = 0; k < list.lines.size(); ++k) {
      const kernels::StatementList::Line& line = list.lines[k];
      const kernels::Statement statement = line.statement;
      list_.lines.push_back({statement});
      lines_ += fmt::format("case {}: return {{Family({}), {}, UpdateKind({})}};\n", k,
                            static_cast<int>(statement.family), statement.variable,
                            static_cast<int>(statement.kind));
      add_function(fmt::format("arguments_{}", k), line.arguments);
      argument_calls_ += fmt::format(
          "case {0}: values[1] = {1}; arguments_{0}(point, data, values, Team()); break;\n", k,
          print_number(line.constant.value_or(0)));
      if (statement.kind != kernels::UpdateKind::draw) {
        add_function(fmt::format("conditional_{}", k), line.conditional);
        conditional_calls_ +=
            fmt::format("case {0}: conditional_{0}(point, data, &value, Team()); break;\n", k);
      }
    }
  }

  /// Whether drawing random numbers and counting are so much of a step that unrolling it pays.
  bool has_short_steps() const {
    constexpr double most_cost = 120;
    const bool is_plain =
        std::holds_alternative<kernels::RandomWalkPlan>(plan_.move) ||
        (std::holds_alternative<kernels::GibbsPlan>(plan_.move) && list_.has_only_normals());
    return is_plain && plan_.columns().is_small() && plan_.cost() <= most_cost;
  }

  /// The statements that fill `values` with the reported columns at a `point`.
  std::string report() const {
    const char* transform = plan_.is_unconstrained() ? "transform" : "nullptr";
    if (plan_.report.results.empty()) {
      return fmt::format("constrain_point(Workspace(), {}, point, values);", transform);
    }
    return fmt::format(
        "Real x[{}]; constrain_point(Workspace(), {}, point, x); derive(x, data, values);",
        plan_.variables, transform);
  }

  std::string constant_columns() const {
    if (std::ssize(plan_.binnings) > kernels::most_unrolled_variables) {
      return {};
    }
    std::string standardisations;
    std::string binnings;
    for (std::size_t k = 0; k < plan_.binnings.size(); ++k) {
      const auto [centre, inverse_unit] = plan_.standardisations[k];
      const kernels::Binning& bins = plan_.binnings[k];
      standardisations += fmt::format("if (k == {}) return {{{}, {}}};\n", k, print_number(centre),
                                      print_number(inverse_unit));
      binnings +=
          fmt::format("if (k == {}) return {{{}, {}, {}, {}, {}}};\n", k, print_number(bins.origin),
                      print_number(bins.inverse_unit), print_number(bins.split),
                      print_number(bins.upper_origin), bins.octave_bits);
    }
    return fmt::format(
        "static __device__ __forceinline__ Standardisation standardisation(const Segment&, int k) "
        "{{ {} return {{}}; }}\n"
        "static __device__ __forceinline__ Binning binning(const Segment&, int k) "
        "{{ {} return {{}}; }}\n",
        standardisations, binnings);
  }

  /// Tells the compiler which tables are absent, so that it drops the code for them, and the key,
  /// so that Philox's round keys are constants.
  std::string known_fields() const {
    const kernels::Segment segment = plan_.segment();
    const kernels::Metric& metric = segment.hamiltonian.metric;
    const std::pair<const char*, const void*> tables[] = {
        {"bounds", segment.bounds},
        {"step.factor", segment.step.factor},
        {"hamiltonian.metric.factor", metric.factor}};
    std::string text = fmt::format(
        "launch.segment.key = {{{}UL}};\nlaunch.segment.hamiltonian.metric.rank = {};\n",
        segment.key.value, metric.rank);
    for (const auto& [name, table] : tables) {
      text += table == nullptr ? fmt::format("launch.segment.{} = nullptr;\n", name) : "";
    }
    return text;
  }

  const kernels::SamplerPlan& plan_;
  std::vector<double> data_;
  /// The statements without their programs.
  kernels::StatementList list_;
  std::string functions_;
  std::string lines_;
  std::string argument_calls_;
  std::string conditional_calls_;
};

}  // namespace

unsigned threads_per_chain(const kernels::SamplerPlan& plan, std::uint64_t chains) {
  const std::size_t rows = shared_rows(plan);
  unsigned team = 1;
  while (team < 32 && chains * team < busy_threads && 2 * team * fewest_rows_a_thread <= rows) {
    team *= 2;
  }
  return team;
}

kernels::GpuSteps print_sampler(const kernels::SamplerPlan& plan, std::uint64_t chains) {
  return SamplerPrinter(plan).steps(threads_per_chain(plan, chains));
}

}  // namespace tallywalk
