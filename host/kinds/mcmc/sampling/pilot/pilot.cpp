#include "host/kinds/mcmc/sampling/pilot/pilot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/kinds/mcmc/sampling/evaluate_points.hpp"
#include "host/kinds/mcmc/sampling/pilot/adaptation.hpp"
#include "host/kinds/mcmc/sampling/pilot/observation.hpp"
#include "host/kinds/mcmc/sampling/pilot/other_peaks.hpp"
#include "host/kinds/mcmc/sampling/pilot/search.hpp"
#include "host/numerics/transform.hpp"

namespace tallywalk {
namespace {

using kernels::SamplerPlan;

constexpr int full_pilot = kernels::chain_groups;
constexpr int small_pilot = kernels::block_step;
/// The operations that a pilot spends on watching chains that have already mixed.
constexpr double watching_budget = 1e7;
constexpr std::uint64_t most_counted_steps_watched = 4096;

/// An expensive move that the pilot does not tune gets few chains.
int watching_chains(const SamplerPlan& plan) {
  return plan.cost() < 2000 + 200 * plan.variables ? full_pilot : small_pilot;
}

ObservationLimits limits_after(const PilotChains& chains, std::uint64_t affordable) {
  return {.end = chains.steps_taken() + affordable / 2};
}

[[noreturn]] void refuse_improper(const std::string& name) {
  throw InputError(fmt::format("{} runs off without limit, so the target is improper: log_density "
                               "has no finite integral",
                               name),
                   "log_density", fmt::format("give {} a proper prior, or bounds", name));
}

/// Refuses a variable that has left the range of a double.
void check_range(const SamplerModel& model, PilotChains& chains, const Adaptation& adaptation) {
  for (int k = 0; k < model.size(); ++k) {
    const double x = ConstrainingTransform(model.bounds[k]).value(quantile_of(chains.read(k), 0.5));
    if (std::isinf(x) || (k == adaptation.spreading_variable && adaptation.has_overflowed)) {
      refuse_improper(model.scope.variables[k]);
    }
  }
}

/// An ulp of each coordinate must be far below the posterior's narrowest width. Along an improper
/// ridge, chains spread until it is not.
std::string check_resolution(const SamplerModel& model, PilotChains& chains,
                             const Adaptation& adaptation) {
  for (int k = 0; k < model.size(); ++k) {
    const double size = quantile_of(chains.read(k).cwiseAbs(), 0.9);
    if (size * 0x1p-52 > 1e-3 * adaptation.conditional_scales[k]) {
      return fmt::format(
          "{0} reaches {1:.2g}, where a double cannot resolve the target; either that is improper "
          "along a ridge, and {0} needs a proper prior, or {0} must be measured from nearer its "
          "value",
          model.scope.variables[k], size);
    }
  }
  return {};
}

std::string kept_spreading(const std::string& name) {
  return fmt::format(
      "{0} kept spreading in the pilot, so the target is probably improper and no run is long "
      "enough; give {0} a proper prior, or bounds",
      name);
}

/// Chains that do not mix, and have spread far since they seemed to settle, have no edge to reach.
std::string check_spreading(const SamplerModel& model, PilotChains& chains,
                            const Adaptation& adaptation) {
  const Eigen::VectorXd spreads = chains.spreads();
  for (int k = 0; k < model.size(); ++k) {
    if (adaptation.settled_spreads[k] > 0 && spreads[k] > 100 * adaptation.settled_spreads[k]) {
      return kept_spreading(model.scope.variables[k]);
    }
  }
  return {};
}

std::string check_adaptation(const SamplerModel& model, PilotChains& chains,
                             const Adaptation& adaptation) {
  check_range(model, chains, adaptation);
  if (adaptation.spreading_variable >= 0) {
    return kept_spreading(model.scope.variables[adaptation.spreading_variable]);
  }
  for (int k = 0; k < model.size(); ++k) {
    // No proper law that a double can hold lies this many powers of e from its bound.
    const auto [low, high] = model.bounds[k];
    if ((std::isfinite(low) || std::isfinite(high)) &&
        quantile_of(chains.read(k).cwiseAbs(), 0.5) > 1e5) {
      return kept_spreading(model.scope.variables[k]);
    }
  }
  std::string objection = check_resolution(model, chains, adaptation);
  if (objection.empty() && !adaptation.has_settled) {
    return fmt::format(
        "the pilot had not settled after {} steps; start nearer the peak, or check that the target "
        "is not improper",
        chains.steps_taken());
  }
  return objection;
}

/// Checks chains whose move has been tuned, and completes the plan from them.
PilotReport finish_search(const SamplerModel& model, const Schedule& schedule, PilotChains& chains,
                          const Adaptation& adaptation, SamplerPlan& plan) {
  std::string objection = check_adaptation(model, chains, adaptation);
  const std::uint64_t affordable = affordable_steps(chains.plan());
  ObservationLimits limits = limits_after(chains, objection.empty() ? affordable : 64);
  limits.after_slow_stage = [&](const Observation& stage) {
    drop_negligible_peaks(chains, stage);
    return stage.end - stage.begin < 1024 || check_spreading(model, chains, adaptation).empty();
  };
  const Observation seen = observe(chains, limits);
  if (objection.empty() && !seen.has_mixed) {
    objection = check_spreading(model, chains, adaptation);
  }
  if (objection.empty()) {
    objection = probe_edges(model, chains, seen);
  }
  plan.move = chains.plan().move;
  plan.starts = chains.as_starts();
  return complete_plan(model, schedule, {seen, true, affordable, objection}, plan);
}

}  // namespace

PilotReport pilot_hamiltonian(const PilotRequest& request, SamplerPlan& plan) {
  const auto& [model, schedule, workers] = request;
  add_searched_starts(plan);
  PilotChains chains(plan, full_pilot, workers);
  const Adaptation adaptation = adapt_hamiltonian(model, chains);
  PilotReport report = finish_search(model, schedule, chains, adaptation, plan);
  report.leapfrog_steps = std::get<kernels::HamiltonianPlan>(plan.move).mean_leapfrog_steps();
  return report;
}

PilotReport pilot_random_walk(const PilotRequest& request, SamplerPlan& plan) {
  const auto& [model, schedule, workers] = request;
  add_searched_starts(plan);
  PilotChains chains(plan, plan.density.function ? small_pilot : full_pilot, workers);
  const Adaptation adaptation = adapt_random_walk(chains);
  PilotReport report = finish_search(model, schedule, chains, adaptation, plan);
  report.proposal_covariance = adaptation.proposal_covariance;
  return report;
}

PilotReport pilot_metropolis_updates(const PilotRequest& request, SamplerPlan& plan) {
  const auto& [model, schedule, workers] = request;
  PilotChains chains(plan, full_pilot, workers);
  UpdateTuner tuner(chains);
  tuner.search();
  const std::uint64_t affordable = affordable_steps(plan);
  ObservationLimits limits = limits_after(chains, affordable);
  limits.after_snapshot = [&](std::uint64_t steps) { tuner.adapt(steps); };
  const Observation seen = observe(chains, limits);
  // After a fault the run starts at `initial`, meets it too, and reports it.
  if (!chains.has_stopped()) {
    plan.move = chains.plan().move;
    plan.starts = chains.as_starts();
  }
  return complete_plan(model, schedule, {seen, !chains.has_stopped(), affordable}, plan);
}

PilotReport pilot_given_move(const PilotRequest& request, SamplerPlan& plan) {
  const auto& [model, schedule, workers] = request;
  PilotChains chains(plan, watching_chains(plan), workers);
  const std::uint64_t affordable = affordable_steps(plan);
  ObservationLimits limits = limits_after(chains, affordable);
  if (schedule.warmup != Sampling::automatic) {
    limits.end = schedule.warmup + (schedule.steps == Sampling::automatic
                                        ? limits.end
                                        : std::min(schedule.steps, most_counted_steps_watched));
    limits.least_end = static_cast<std::uint64_t>(watching_budget / plan.cost() / chains.size());
  }
  PilotFindings findings{observe(chains, limits), false, affordable};
  if (findings.seen.has_mixed) {
    findings.objection = look_for_other_peaks(model, plan, findings.seen, chains.size(), workers);
  }
  return complete_plan(model, schedule, findings, plan);
}

PilotReport pilot_from_particles(const PilotRequest& request, SamplerPlan& plan) {
  const auto& [model, schedule, workers] = request;
  const std::vector<std::vector<double>> particles = model.particles();
  Eigen::MatrixXd draws(full_pilot, model.size());
  for (int group = 0; group < full_pilot; ++group) {
    const std::vector<double>& particle = particles[group * particles.size() / full_pilot];
    draws.row(group) = Eigen::Map<const Eigen::RowVectorXd>(particle.data(), model.size());
  }
  const std::vector<double> log_densities =
      evaluate_points(plan.density, {draws.data(), draws.data() + draws.size()}, full_pilot);
  for (int group = 0; group < full_pilot; ++group) {
    plan.starts.insert(plan.starts.end(), draws.row(group).begin(), draws.row(group).end());
    plan.starts.push_back(log_densities[group]);
  }
  const std::uint64_t affordable = affordable_steps(plan, 4000);
  Observation seen{.has_mixed = true};
  if (schedule.warmup == Sampling::automatic || schedule.steps == Sampling::automatic) {
    PilotChains chains(plan, small_pilot, workers);
    seen = observe(chains, limits_after(chains, affordable / 2));
  }
  seen.draws.resize(std::ssize(particles), model.size() + 1);
  for (Eigen::Index row = 0; row < seen.draws.rows(); ++row) {
    std::ranges::copy(particles[row], seen.draws.row(row).begin());
    seen.draws(row, model.size()) = log_densities[row % full_pilot];
  }
  return complete_plan(model, schedule, {seen, true, affordable}, plan);
}

}  // namespace tallywalk
