#include "host/kinds/mcmc/sampling/pilot/observation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/kinds/mcmc/sampling/evaluate_points.hpp"
#include "host/kinds/mcmc/sampling/marginal.hpp"
#include "host/numerics/transform.hpp"

namespace tallywalk {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;

constexpr std::uint64_t snapshots_a_stage = 32;
/// The operations that a lengthened run may take, which is about ten seconds of one core.
constexpr double lengthening_budget = 8e10;
constexpr double least_default_steps = 500;
/// A default run aims at its model's effective sample size, and at this relative error in each sd.
constexpr double wanted_sd_error = 0.012;

/// The variance of the half chains' means, as a share of the whole variance.
double share_between_halves(const ArrayXd& values, Index chains) {
  const Index half = values.size() / chains / 2;
  const double mean = values.mean();
  const double variance = (values - mean).square().mean();
  double between = 0;
  for (const Index first : {Index{0}, half * chains}) {
    const Eigen::Map<const Eigen::ArrayXXd> draws(values.data() + first, chains, half);
    between += (draws.rowwise().mean() - mean).square().mean() / 2;
  }
  return variance > 1e-18 ? between / variance : 0;
}

/// A monitored column is cut off about two sds from its median, or not at all if most draws are
/// equal.
kernels::Standardisation monitoring_standardisation(const Eigen::VectorXd& draws) {
  const double width = quantile_of(draws, 0.84) - quantile_of(draws, 0.16);
  const double unit = std::isnormal(width) ? width : draws.maxCoeff() - draws.minCoeff();
  return {quantile_of(draws, 0.5), std::isnormal(unit) ? 1 / unit : 1};
}

/// The largest such share of any column, or of its distance from its median.
double slowest_share(const MatrixXd& draws, const PilotChains& chains) {
  double slowest = 0;
  for (Index k = 0; k < draws.cols(); ++k) {
    if (!draws.col(k).allFinite()) {
      return 1;
    }
    const kernels::Standardisation by = monitoring_standardisation(draws.col(k));
    ArrayXd z = (draws.col(k).array() - by.centre) * by.inverse_unit;
    const double limit = chains.plan().monitors[k] >= 0 ? 1 : 1e100;
    z = z.max(-limit).min(limit);
    slowest = std::max({slowest, share_between_halves(z, chains.size()),
                        share_between_halves(z.abs(), chains.size())});
  }
  return slowest;
}

Observation run_stage(PilotChains& chains, std::uint64_t length, const ObservationLimits& limits) {
  const std::uint64_t snapshots = std::min(length, snapshots_a_stage);
  Observation stage{MatrixXd(snapshots * chains.size(), chains.variables() + 1),
                    chains.steps_taken()};
  for (std::uint64_t k = 0; k < snapshots; ++k) {
    const std::uint64_t steps = (length + k) / snapshots;
    chains.advance(steps);
    stage.draws.middleRows(k * chains.size(), chains.size()) =
        chains.read(0, chains.variables() + 1);
    if (limits.after_snapshot) {
      limits.after_snapshot(steps);
    }
  }
  stage.end = stage.begin + length;
  const double share = snapshots == snapshots_a_stage ? slowest_share(stage.draws, chains) : 1;
  stage.time = std::max(1.0, share * static_cast<double>(length) / 2);
  stage.has_mixed = share <= 0.25;
  stage.is_stuck = share > 0.75;
  // The end of a fast approach to the target can pass for mixing, so the first draws are dropped.
  stage.draws = stage.draws.bottomRows((snapshots - snapshots / 4) * chains.size()).eval();
  return stage;
}

/// The reported columns at the pilot's draws, stored by column.
std::vector<double> reported_draws(const SamplerModel& model, const kernels::SamplerPlan& plan,
                                   const MatrixXd& draws) {
  const std::size_t count = draws.rows();
  std::vector<double> values(draws.data(), draws.data() + count * model.size());
  for (int k = 0; k < model.size() && plan.is_unconstrained(); ++k) {
    const ConstrainingTransform transform(model.bounds[k]);
    for (double& value : std::span(&values[k * count], count)) {
      value = transform.value(value);
    }
  }
  return plan.report.results.empty() ? values : evaluate_points(plan.report, values, count);
}

/// The finite values in order, or a lone 0 if there are none.
std::vector<double> sorted_finite(std::span<const double> values) {
  std::vector<double> sorted;
  std::ranges::copy_if(values, std::back_inserter(sorted),
                       [](double x) { return std::isfinite(x); });
  std::ranges::sort(sorted);
  sorted.resize(std::max<std::size_t>(sorted.size(), 1));
  return sorted;
}

struct Spread {
  double sd;
  double kurtosis;
};

Spread spread_of(const std::vector<double>& values, kernels::Standardisation by) {
  ArrayXd z =
      (Eigen::Map<const ArrayXd>(values.data(), std::ssize(values)) - by.centre) * by.inverse_unit;
  z -= z.mean();
  const double variance = z.square().mean();
  return {std::sqrt(variance) / by.inverse_unit,
          variance > 0 ? z.square().square().mean() / variance / variance : 1};
}

/// Chains that start at draws gain nothing from a warm-up that is longer than their counted
/// `steps`.
std::uint64_t choose_warmup(const PilotFindings& findings, std::uint64_t steps) {
  const Observation& seen = findings.seen;
  if (!findings.starts_at_draws) {
    return round_up_length(static_cast<double>(seen.has_mixed ? 2 * seen.end : seen.end));
  }
  const double longest = seen.has_mixed ? std::max(100.0, static_cast<double>(steps)) : 100;
  return round_up_length(std::clamp(10 * seen.time, 20.0, longest));
}

/// A chain must be 40 autocorrelation times long to show that it mixes, and the pilot's estimate of
/// that time may fall short. A longer run would not help chains that are stuck.
std::uint64_t choose_steps(const PilotFindings& findings, double wanted_ess, double kurtosis,
                           std::uint64_t chains) {
  const auto counted = static_cast<double>(std::min(chains, default_sampler_chains));
  const bool is_hopeless = findings.seen.is_stuck || !findings.objection.empty();
  const double time = is_hopeless ? 1 : findings.seen.time;
  const double ess =
      std::max(wanted_ess, is_hopeless ? 0 : (kurtosis - 1) / 4 / std::pow(wanted_sd_error, 2));
  const double most = static_cast<double>(findings.affordable_steps) *
                      std::sqrt(static_cast<double>(default_sampler_chains) / counted);
  double steps = time * std::max(120.0, ess / counted);
  // A target that is far from normal has rare regions that a pilot misses, so where it is cheap it
  // gets a wider margin.
  if (!is_hopeless && (time > 6 || kurtosis > 6)) {
    steps = std::max(steps, std::min(6 * steps, most / 8));
  }
  return round_up_length(std::max(least_default_steps, std::min(most, steps)));
}

}  // namespace

Observation observe(PilotChains& chains, const ObservationLimits& limits) {
  for (std::uint64_t wanted = snapshots_a_stage;; wanted *= 2) {
    const std::uint64_t left = limits.end - std::min(limits.end - 1, chains.steps_taken());
    const bool is_last = left < 3 * wanted;
    Observation stage = run_stage(chains, is_last ? left : wanted, limits);
    if (is_last || chains.has_stopped() || (stage.has_mixed && stage.end >= limits.least_end)) {
      return stage;
    }
    if (!stage.has_mixed && limits.after_slow_stage && !limits.after_slow_stage(stage)) {
      return stage;
    }
  }
}

std::uint64_t affordable_steps(const kernels::SamplerPlan& plan, double least_evaluations) {
  const auto* hamiltonian = std::get_if<kernels::HamiltonianPlan>(&plan.move);
  const double evaluations = hamiltonian != nullptr ? hamiltonian->mean_leapfrog_steps() : 1;
  const double within_budget = lengthening_budget / plan.cost() / default_sampler_chains;
  return static_cast<std::uint64_t>(
      std::clamp(std::max(within_budget, least_evaluations / evaluations), 1000.0, 200'000.0));
}

PilotReport complete_plan(const SamplerModel& model, const Schedule& schedule,
                          const PilotFindings& findings, kernels::SamplerPlan& plan) {
  const Observation& seen = findings.seen;
  const std::size_t count = seen.draws.rows();
  const std::vector<double> values = reported_draws(model, plan, seen.draws);
  const std::uint64_t warmup = schedule.warmup == Sampling::automatic
                                   ? choose_warmup(findings, schedule.steps)
                                   : schedule.warmup;
  const bool is_evidence = findings.starts_at_draws || seen.has_mixed || seen.begin >= warmup;
  PilotReport report{.has_mixed = seen.has_mixed, .objection = findings.objection};
  double kurtosis = 1;
  for (int k = 0; k < model.reported_size(); ++k) {
    const std::vector<double> sorted = sorted_finite({&values[k * count], count});
    const bool is_discrete =
        k < model.size()
            ? model.is_discrete(k)
            : std::ranges::all_of(
                  sorted, [](double x) { return x == std::floor(x) && std::abs(x) < 1e9; });
    const kernels::Standardisation by = choose_standardisation(sorted);
    const Spread spread = spread_of(sorted, by);
    kurtosis = std::max(kurtosis, spread.kurtosis);
    report.columns.push_back({by,
                              choose_binning(sorted, model.support(k), is_discrete, plan.columns()),
                              is_discrete, is_evidence ? spread.sd : 0});
    plan.standardisations.push_back(by);
    plan.binnings.push_back(report.columns.back().binning);
  }
  for (int row = 0; row <= model.size(); ++row) {
    if (plan.monitors[row] >= 0) {
      report.monitored.push_back(row);
      plan.standardisations.push_back(monitoring_standardisation(seen.draws.col(row)));
    }
  }
  const Schedule run = schedule.with_lengths(
      warmup, schedule.steps == Sampling::automatic
                  ? choose_steps(findings, model.wanted_ess, kurtosis, schedule.chains)
                  : schedule.steps);
  report.warmup = plan.warmup = run.warmup;
  report.steps = plan.steps = run.steps;
  plan.keep = run.keep;
  plan.thin = run.thin;
  report.groups_share_starts = findings.starts_at_draws
                                   ? !seen.has_mixed || static_cast<double>(warmup) < 5 * seen.time
                                   : schedule.has_random_start;
  return report;
}

}  // namespace tallywalk
