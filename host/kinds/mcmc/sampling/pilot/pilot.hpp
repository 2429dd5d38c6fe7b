// Pilots: short runs on streams of their own, which tune a move and find what its plan lacks. Each
// completes the plan that it is given. None depends on the hardware, and only the default number
// of steps depends on the number of chains.
#pragma once

#include "host/kinds/mcmc/model/schedule.hpp"
#include "host/kinds/mcmc/sampling/pilot_report.hpp"
#include "host/schedule/shared_work.hpp"
#include "kernels/mcmc/plan.hpp"

namespace tallywalk {

struct PilotRequest {
  const SamplerModel& model;
  const Schedule& schedule;
  SharedWork& workers;
};

/// These search for the posterior, tune their move there, and start the chains where they end.
PilotReport pilot_hamiltonian(const PilotRequest& request, kernels::SamplerPlan& plan);
PilotReport pilot_random_walk(const PilotRequest& request, kernels::SamplerPlan& plan);

/// Tunes the Metropolis updates of a Gibbs sweep, and starts the chains where it ends.
PilotReport pilot_metropolis_updates(const PilotRequest& request, kernels::SamplerPlan& plan);

/// Only watches the move. The chains start at `initial`.
PilotReport pilot_given_move(const PilotRequest& request, kernels::SamplerPlan& plan);

/// Starts the chains at the model's particles, and runs only if a length is automatic.
PilotReport pilot_from_particles(const PilotRequest& request, kernels::SamplerPlan& plan);

}  // namespace tallywalk
