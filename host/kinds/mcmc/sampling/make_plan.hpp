// Turns the parts of a Metropolis or Gibbs model into what its launchers read.
#pragma once

#include "host/kinds/mcmc/model/schedule.hpp"
#include "host/numerics/covariance.hpp"
#include "kernels/mcmc/plan.hpp"

namespace tallywalk {

/// The plan of chains that move in the model's own variables, without their move.
kernels::SamplerPlan constrained_plan(const SamplerModel& model);
/// The plan of chains that move in coordinates without bounds, without their move.
kernels::SamplerPlan unconstrained_plan(const SamplerModel& model);

kernels::RandomWalkPlan lower_step(const FactoredCovariance& step);
kernels::StatementList lower_lines(const SamplerModel& model);
/// The gradient in unconstrained coordinates, with no tuning yet.
kernels::HamiltonianPlan lower_hamiltonian(const SamplerModel& model);

/// The low and high end of each variable, one after another.
std::vector<double> ends_table(const std::vector<Bounds>& bounds);

}  // namespace tallywalk
