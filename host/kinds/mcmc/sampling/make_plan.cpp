#include "host/kinds/mcmc/sampling/make_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/formula/collapse_sums.hpp"
#include "host/formula/compile.hpp"
#include "host/formula/cuda_source.hpp"

namespace tallywalk {
namespace {

/// The kernel around the printed formulas. Its loops have constant bounds, so they unroll.
constexpr const char* kernel_source = R"(
namespace tallywalk::kernels::one_lane {{
{functions}
struct PrintedModel {{
  static constexpr bool only_normal = false;
  const double* data;

  __device__ Lane<double> log_density(const Lane<double>* point, Flag) const {{
    Lane<double> value;
    density(point, data, &value);
    return value;
  }}
  __device__ int size() const {{ return {statements}; }}
  __device__ int normals() const {{ return {normals}; }}
  __device__ Statement at(int k) const {{
    switch (k) {{ {lines} }}
    __builtin_unreachable();
  }}
  __device__ void arguments(int k, const Lane<double>* point, Lane<double>& a, Lane<double>& b) const {{
    Lane<double> values[2];
    switch (k) {{ {calls} }}
    a = values[0];
    b = values[1];
  }}
}};

extern "C" __global__ void __launch_bounds__(gpu_segment_threads) advance(GpuSegment launch) {{
  advance_thread(launch, [](const Segment& segment, u32 lane) {{
    constexpr int size = {variables};
    const PrintedModel model{{segment.data}};
    return {segment}<OneLane, size, Variates<OneLane>>(segment, lane, size, model{proposal});
  }});
}}
}}
)";

kernels::StatementArguments lower_arguments(const DrawLaw& law) {
  const Formula arguments[] = {collapse_sums(law.arguments[0]), collapse_sums(law.arguments[1])};
  const std::optional<double> constant = arguments[1].constant();
  // The other families have parameters with an edge, which a rounding could cross.
  const bool is_smooth = law.distribution == Distribution::normal && constant;
  return {lower_formulas({arguments, constant ? 1U : 2U},
                         is_smooth ? Rounding::relaxed : Rounding::as_written),
          constant};
}

std::vector<double> bounds_table(const std::vector<Bounds>& bounds) {
  std::vector<double> ends;
  for (const auto [low, high] : bounds) {
    ends.insert(ends.end(), {low, high});
  }
  return std::ranges::all_of(ends, [](double end) { return std::isinf(end); }) ? decltype(ends)()
                                                                               : ends;
}

const char* proposal_source(const kernels::SamplerPlan& plan) {
  if (plan.is_gibbs) {
    return "";
  }
  return plan.statements.empty() ? ", NormalProposal<OneLane, size>{segment.step, size}"
                                 : ", StatedProposal<OneLane, PrintedModel>{model}";
}

}  // namespace

kernels::Family family_of(Distribution distribution) {
#define TALLYWALK_SAME(name, ...) \
  static_assert(static_cast<int>(Distribution::name) == static_cast<int>(kernels::Family::name));
  TALLYWALK_DISTRIBUTIONS(TALLYWALK_SAME)
#undef TALLYWALK_SAME
  return static_cast<kernels::Family>(distribution);
}

void set_step(kernels::SamplerPlan& plan, const FactoredCovariance& step) {
  plan.step_scale = step.scale;
  plan.step_factor.clear();
  for (std::size_t k = 0; k < step.factor.size(); ++k) {
    const auto row = step.factor[k].begin();
    plan.step_factor.insert(plan.step_factor.end(), row, row + k + 1);
  }
}

kernels::SamplerPlan lower_sampler(const SamplerModel& model, const Schedule& schedule,
                                   kernels::StreamKey key) {
  kernels::SamplerPlan plan{.key = key,
                            .variables = model.size(),
                            .warmup = schedule.warmup,
                            .steps = schedule.steps,
                            .keep = schedule.keep,
                            .thin = schedule.thin,
                            .is_gibbs = model.is_gibbs,
                            .density_function = model.density_function,
                            .scatters = schedule.at_equilibrium,
                            .bounds = bounds_table(model.bounds)};
  if (model.density) {
    const Formula density = collapse_sums(*model.density);
    plan.density = lower_formulas({&density, 1}, Rounding::relaxed);
  }
  for (const auto& [variable, law] : model.statements) {
    plan.statements.push_back({family_of(law.distribution), variable});
    plan.arguments.push_back(lower_arguments(law));
  }
  if (schedule.at_equilibrium) {
    set_step(plan, *factored(model.covariance));
  } else if (const auto* step = std::get_if<StepScale>(&model.proposal)) {
    set_step(plan, {step->scale});
  } else if (const auto* joint = std::get_if<StepCovariance>(&model.proposal)) {
    set_step(plan, *factored(joint->covariance));
  } else if (const auto* function = std::get_if<ProposalFunction>(&model.proposal)) {
    plan.proposal_function = *function;
  }
  return plan;
}

std::string print_sampler(const kernels::SamplerPlan& plan, std::vector<double>& data) {
  std::string functions = print_function("density", plan.density, data);
  std::string lines;
  std::string calls;
  for (std::size_t k = 0; k < plan.statements.size(); ++k) {
    const auto& [program, constant] = plan.arguments[k];
    functions += print_function(fmt::format("arguments_{}", k), program, data);
    lines += fmt::format("case {}: return {{Family({}), {}}};\n", k,
                         static_cast<int>(plan.statements[k].family), plan.statements[k].variable);
    calls += fmt::format("case {0}: values[1] = {1}; arguments_{0}(point, data, values); break;\n",
                         k, print_number(constant.value_or(0)));
  }
  return fmt::format(kernel_source, fmt::arg("functions", functions), fmt::arg("lines", lines),
                     fmt::arg("calls", calls), fmt::arg("statements", plan.statements.size()),
                     fmt::arg("normals", plan.statement_normals()),
                     fmt::arg("variables", plan.variables),
                     fmt::arg("segment", plan.is_gibbs ? "gibbs_segment" : "metropolis_segment"),
                     fmt::arg("proposal", proposal_source(plan)));
}

}  // namespace tallywalk
