#include "kernels/mcmc/plan.hpp"

#include <algorithm>

namespace tallywalk::kernels {

int SamplerPlan::statement_normals() const {
  return static_cast<int>(std::ranges::count_if(statements, &Statement::takes_normal));
}

double SamplerPlan::cost() const {
  // Nothing tells what a function costs, so it is taken to be dear.
  constexpr double function_cost = 1e6;
  double total = 20.0 * variables + density.cost() + (density_function ? function_cost : 0);
  for (const auto& [program, constant] : arguments) {
    total += program.cost();
  }
  return total;
}

Segment SamplerPlan::segment(u32 first_chain, u32 chains) const {
  const u64 kept_chains =
      std::clamp<u64>(keep, first_chain, u64{first_chain} + chains) - first_chain;
  return {.key = key,
          .variables = variables,
          .first_chain = first_chain,
          .chains = chains,
          .warmup = warmup,
          .counted_steps = steps,
          .starts = starts.data(),
          .scatters = scatters,
          .forgives = forgives,
          .bounds = bounds.empty() ? nullptr : bounds.data(),
          .step = {step_scale.data(), step_factor.empty() ? nullptr : step_factor.data(),
                   stretch_until, stretches},
          .standardisations = standardisations.data(),
          .kept_chains = static_cast<u32>(kept_chains),
          .thin = thin,
          .kept_length = (steps + thin - 1) / thin};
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
