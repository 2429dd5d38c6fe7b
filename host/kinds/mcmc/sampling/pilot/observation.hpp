// Watches a pilot's chains until they mix, and turns what it saw into the rest of a plan.
#pragma once

#include <functional>

#include "host/kinds/mcmc/model/schedule.hpp"
#include "host/kinds/mcmc/sampling/pilot/pilot_chains.hpp"
#include "host/kinds/mcmc/sampling/pilot_report.hpp"

namespace tallywalk {

/// The last stage of a pilot.
struct Observation {
  /// There is a row for each snapshot and then chain, and a column for each variable and then the
  /// log density.
  Eigen::MatrixXd draws;
  /// The pilot's step numbers at which the stage began and ended.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// The longest autocorrelation time, in steps. It is only a lower bound unless the chains mixed.
  double time = 1;
  bool has_mixed = false;
  /// Whether the chains differ almost as much as if they never moved.
  bool is_stuck = false;
};

struct ObservationLimits {
  /// The pilot goes on to at least this step even if it has mixed, and never beyond the second.
  std::uint64_t least_end = 0;
  std::uint64_t end = 0;
  /// If set, this is called after each snapshot, with the number of steps since the last.
  std::function<void(std::uint64_t steps)> after_snapshot = {};
  /// If set, this is called after each stage in which the chains did not mix, and returns
  /// whether to go on.
  std::function<bool(const Observation&)> after_slow_stage = {};
};

/// Runs stages of doubling length until the chains mix within one.
Observation observe(PilotChains& chains, const ObservationLimits& limits);

/// The most steps that a run of the default number of chains may be lengthened to. It is at least
/// as many as evaluate the density `least_evaluations` times in each chain.
std::uint64_t affordable_steps(const kernels::SamplerPlan& plan, double least_evaluations = 30'000);

/// What a pilot has found, apart from the tuning that is already in the plan.
struct PilotFindings {
  Observation seen;
  /// Whether the chains start at draws of the pilot, and not at `initial`.
  bool starts_at_draws;
  std::uint64_t affordable_steps;
  std::string objection = {};
};

/// Gives the plan its lengths, standardisations and bins, and returns the report.
PilotReport complete_plan(const SamplerModel& model, const Schedule& schedule,
                          const PilotFindings& findings, kernels::SamplerPlan& plan);

}  // namespace tallywalk
