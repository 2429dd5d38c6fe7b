#include "host/kinds/mcmc/sampling/pilot.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/base/cancellation.hpp"
#include "host/kinds/mcmc/sampling/make_plan.hpp"
#include "host/kinds/mcmc/sampling/marginal.hpp"
#include "kernels/mcmc/step/one_lane.hpp"

namespace tallywalk {
namespace {

using kernels::SamplerPlan;
using kernels::StateRows;

/// Operations that a pilot spends looking at chains which seem to have settled.
constexpr double watching_budget = 1e7;
constexpr std::uint64_t most_counted_steps = 4096;
constexpr std::uint64_t snapshots_a_stage = 16;

kernels::StreamKey pilot_key(kernels::StreamKey key) {
  using namespace kernels;
  const auto block = one_lane::Stream<OneLane>::open(key, 0, Purpose::pilot).next();
  return {u64{block.word[1].value} << 32 | block.word[0].value};
}

/// Whether every variable's middle half still holds its earlier median.
bool is_steady(const Snapshots& before, const Snapshots& after) {
  for (std::size_t k = 0; k < before.size(); ++k) {
    const double median = before[k][before[k].size() / 2];
    if (median < after[k][after[k].size() / 4] || median > after[k][after[k].size() * 3 / 4]) {
      return false;
    }
  }
  return !before.empty();
}

/// Follows the run in stages of doubling length, and returns the last stage's draws in order.
Snapshots watch(PilotChains& chains, const SamplerPlan& plan) {
  const std::uint64_t end = plan.warmup + std::min(plan.steps, most_counted_steps);
  const double affordable = watching_budget / plan.cost() / chains.size();
  Snapshots last;
  for (std::uint64_t done = 0; done < end && !chains.has_stopped();) {
    const std::uint64_t wanted = std::max<std::uint64_t>(done, 32);
    const std::uint64_t length = done + 2 * wanted > end ? end - done : wanted;
    const std::uint64_t taken = std::min(length, snapshots_a_stage);
    Snapshots stage;
    for (std::uint64_t k = 0; k < taken; ++k) {
      chains.advance((length + k) / taken);
      chains.record(stage);
    }
    std::ranges::for_each(stage, std::ranges::sort);
    done += length;
    if (is_steady(std::exchange(last, stage), stage) && static_cast<double>(done) > affordable) {
      break;
    }
  }
  return last;
}

/// The longest way from a start to the centre of the frames, counted in steps.
double steps_from_start(const SamplerPlan& plan, const FactoredCovariance& step) {
  const int size = plan.variables;
  double farthest = 0;
  for (auto start = plan.starts.begin(); start != plan.starts.end(); start += size + 1) {
    std::vector<double> way(size);
    for (int k = 0; k < size; ++k) {
      way[k] = (start[k] - plan.standardisations[k].centre) / step.scale[k];
      if (!step.factor.empty()) {
        way[k] -= std::inner_product(way.begin(), way.begin() + k, step.factor[k].begin(), 0.0);
        way[k] /= step.factor[k][k];
      }
    }
    farthest = std::max(farthest, std::inner_product(way.begin(), way.end(), way.begin(), 0.0));
  }
  return std::sqrt(farthest);
}

/// A step that suits the target can be far too short to reach it. At equilibrium a chain is about
/// d/2.4 steps from the centre, for d variables.
void plan_stretches(SamplerPlan& plan, const FactoredCovariance& step) {
  const double excess = steps_from_start(plan, step) / plan.variables;
  if (excess > 4) {
    plan.stretches = 1 + static_cast<unsigned>(std::min(31.0, std::log2(excess) / 2));
    plan.stretch_until = plan.warmup / 3 * 2;
  }
}

}  // namespace

std::uint64_t steps_between_checks(const SamplerPlan& plan, std::uint64_t chains) {
  return static_cast<std::uint64_t>(
      std::clamp(3e7 / plan.cost() / static_cast<double>(chains), 1.0, 1024.0));
}

PilotChains::PilotChains(SamplerPlan plan)
    : plan_(std::move(plan)),
      chains_(plan_.cost() < 2000 + 200 * plan_.variables ? kernels::block_points : 8) {
  plan_.key = pilot_key(plan_.key);
  plan_.warmup = ~std::uint64_t{0};
  plan_.steps = 0;
  plan_.forgives = true;
  launcher_.open(0, chains_);
}

void PilotChains::set_step(const FactoredCovariance& step) {
  tallywalk::set_step(plan_, step);
}

double PilotChains::advance(std::uint64_t steps) {
  const std::span<double> accepted = launcher_.state(StateRows{variables()}.accepted());
  std::ranges::fill(accepted, 0);
  for (const std::uint64_t end = step_ + steps; step_ < end && !has_stopped_;) {
    const std::uint64_t segment = std::min(end - step_, steps_between_checks(plan_, chains_));
    has_stopped_ = launcher_.advance(step_, static_cast<std::uint32_t>(segment)).has_value();
    step_ += segment;
    check_cancellation();
  }
  return std::reduce(accepted.begin(), accepted.end()) / static_cast<double>(steps * chains_);
}

void PilotChains::record(Snapshots& snapshots) {
  snapshots.resize(variables());
  for (int k = 0; k < variables(); ++k) {
    const std::span<double> row = launcher_.state(k);
    snapshots[k].insert(snapshots[k].end(), row.begin(), row.end());
  }
}

double PilotChains::upper_log_density() {
  const std::span<double> row = launcher_.state(StateRows{variables()}.log_density());
  std::vector<double> log_densities(row.begin(), row.end());
  std::ranges::sort(log_densities);
  return log_densities[log_densities.size() * 3 / 4];
}

// At equilibrium the log density has a spread of about sqrt(d/2).
void PilotChains::gather_stragglers() {
  const int log_density_row = StateRows{variables()}.log_density();
  const std::span<double> log_densities = launcher_.state(log_density_row);
  const double floor = upper_log_density() - 10 - 6 * std::sqrt(variables());
  for (int chain = 0, leader = 0; chain < chains_; ++chain) {
    while (log_densities[chain] < floor) {
      leader = (leader + 1) % chains_;
      for (int row = 0; row <= log_density_row; ++row) {
        launcher_.state(row)[chain] = launcher_.state(row)[leader];
      }
    }
  }
}

SquareMatrix run_pilot(const SamplerModel& model, SamplerPlan& plan) {
  PilotChains chains(plan);
  Snapshots draws;
  std::optional<FactoredCovariance> step;
  if (!model.is_gibbs && std::holds_alternative<TunedStep>(model.proposal)) {
    step = tune_step(chains, draws);
    std::ranges::for_each(draws, std::ranges::sort);
  } else {
    draws = watch(chains, plan);
  }
  for (int k = 0; k < plan.variables; ++k) {
    plan.standardisations.push_back(choose_standardisation(draws[k], model.is_discrete(k)));
  }
  if (!step) {
    return {};
  }
  set_step(plan, *step);
  plan_stretches(plan, *step);
  return step->covariance();
}

}  // namespace tallywalk
