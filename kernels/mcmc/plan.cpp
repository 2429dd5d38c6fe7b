#include "kernels/mcmc/plan.hpp"

#include <algorithm>

namespace tallywalk::kernels {
namespace {

/// Nothing tells what a caller's function costs, so it is taken to be expensive.
constexpr double function_cost = 1e6;

/// Points a `Segment` at the tables of a move.
struct MoveTables {
  const SamplerPlan& plan;
  const TableMapping& mapping;
  Segment& segment;

  template <class T>
  const T* table(const std::vector<T>& values) const {
    if (values.empty()) {
      return nullptr;
    }
    return mapping ? static_cast<const T*>(mapping(std::as_bytes(std::span(values))))
                   : values.data();
  }

  void operator()(const RandomWalkPlan& walk) const {
    segment.step = {table(walk.scale), table(walk.factor)};
  }
  void operator()(const HamiltonianPlan& move) const {
    const int rank = static_cast<int>(move.left.size()) / plan.variables;
    segment.hamiltonian = {
        {table(move.factor), table(move.scale), table(move.left), table(move.right), rank},
        table(move.trajectories),
        static_cast<u32>(move.trajectories.size()),
        move.greedy_rise};
  }
  void operator()(const GibbsPlan& sweep) const {
    segment.update_scales = table(sweep.update_scales);
  }
  void operator()(const StatedProposalPlan& /*proposal*/) const {}
  void operator()(const ProposalFunction& /*proposal*/) const {}
};

struct MoveCost {
  const SamplerPlan& plan;

  double operator()(const RandomWalkPlan& walk) const {
    return plan.density.cost() + static_cast<double>(walk.factor.size()) / 2;
  }
  double operator()(const HamiltonianPlan& move) const {
    const auto metric = static_cast<double>(2 * move.factor.size() + 4 * move.left.size());
    const double gradient = move.function ? function_cost : move.value_and_gradient.cost();
    return move.mean_leapfrog_steps() * (gradient + metric + 6.0 * plan.variables);
  }
  double operator()(const GibbsPlan& sweep) const { return sweep.cost(); }
  double operator()(const StatedProposalPlan& proposal) const {
    return plan.density.cost() + 2 * proposal.cost();
  }
  double operator()(const ProposalFunction& /*proposal*/) const { return plan.density.cost(); }
};

}  // namespace

double TargetDensity::cost() const {
  return function ? function_cost : program.cost();
}

int StatementList::normals() const {
  return static_cast<int>(
      std::ranges::count_if(lines, [](const Line& line) { return line.statement.takes_normal(); }));
}

bool StatementList::has_only_normals() const {
  return std::ranges::all_of(lines, [](const Line& line) {
    return line.statement.kind == UpdateKind::draw && line.statement.family == Family::normal;
  });
}

double StatementList::cost() const {
  double total = 0;
  for (const Line& line : lines) {
    total += line.arguments.cost() + line.evaluations * (line.conditional.cost() + 50) +
             (line.statement.takes_normal() ? 0 : 100);
  }
  return total;
}

double HamiltonianPlan::mean_leapfrog_steps() const {
  double total = 0;
  for (const Trajectory& trajectory : trajectories) {
    total += trajectory.leapfrog_steps;
  }
  return trajectories.empty() ? 1 : total / static_cast<double>(trajectories.size());
}

TallyColumns SamplerPlan::columns() const {
  return {report.results.empty() ? variables : static_cast<int>(report.results.size()),
          static_cast<int>(std::ranges::count_if(monitors, [](i32 k) { return k >= 0; }))};
}

int SamplerPlan::state_rows() const {
  if (std::holds_alternative<HamiltonianPlan>(move)) {
    return HamiltonianRows{variables}.size();
  }
  const auto* sweep = std::get_if<GibbsPlan>(&move);
  return StateRows{variables}.size() +
         (sweep != nullptr ? static_cast<int>(sweep->update_scales.size()) : 0);
}

double SamplerPlan::cost() const {
  return 20.0 * variables + report.cost() + std::visit(MoveCost{*this}, move);
}

u64 SamplerPlan::steps_between_checks(u64 chains) const {
  return static_cast<u64>(std::clamp(3e7 / cost() / static_cast<double>(chains), 1.0, 1024.0));
}

Segment SamplerPlan::segment(const TableMapping& mapping) const {
  Segment segment = {.key = key,
                     .variables = variables,
                     .columns = columns(),
                     .warmup = warmup,
                     .counted_steps = steps,
                     .scatters = scatter.has_value(),
                     .rejects_undefined = rejects_undefined,
                     .thin = thin,
                     .kept_length = (steps + thin - 1) / thin};
  const MoveTables tables{*this, mapping, segment};
  segment.starts = tables.table(starts);
  segment.bounds = tables.table(bounds);
  segment.transform = tables.table(transform);
  segment.standardisations = tables.table(standardisations);
  segment.binnings = tables.table(binnings);
  segment.monitors = tables.table(monitors);
  if (scatter) {
    tables(*scatter);
  }
  std::visit(tables, move);
  return segment;
}

void SamplerPlan::assign_batch(Segment& segment, u32 first_chain, u32 chains) const {
  const auto among_first = [&](u64 count) {
    return static_cast<u32>(std::clamp<u64>(count, first_chain, u64{first_chain} + chains) -
                            first_chain);
  };
  segment.first_chain = first_chain;
  segment.chains = chains;
  segment.kept_chains = among_first(keep);
  segment.detailed_chains = among_first(std::max<u64>(keep, least_detailed_chains));
}

std::optional<ChainFault> first_fault(const Segment& segment, const double* state) {
  const double* codes = state + StateRows{segment.variables}.fault() * segment.stride;
  for (u32 lane = 0; lane < segment.chains; ++lane) {
    if (codes[lane] != 0) {
      ChainFault fault{static_cast<int>(codes[lane])};
      for (int k = 0; k < segment.variables; ++k) {
        fault.point.push_back(state[k * segment.stride + lane]);
      }
      return fault;
    }
  }
  return std::nullopt;
}

}  // namespace tallywalk::kernels
