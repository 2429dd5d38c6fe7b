// Turns a Metropolis or Gibbs model into what its launchers read.
#pragma once

#include <string>

#include "host/kinds/mcmc/model/schedule.hpp"
#include "host/numerics/covariance.hpp"
#include "kernels/mcmc/plan.hpp"

namespace tallywalk {

kernels::Family family_of(Distribution distribution);

/// Leaves out what takes sampling to find: the starts, the frames, and a tuned step.
kernels::SamplerPlan lower_sampler(const SamplerModel& model, const Schedule& schedule,
                                   kernels::StreamKey key);

void set_step(kernels::SamplerPlan& plan, const FactoredCovariance& step);

/// The source of the kernel `advance` for a plan of formulas. Appends the columns that it reads to
/// `data`.
std::string print_sampler(const kernels::SamplerPlan& plan, std::vector<double>& data);

}  // namespace tallywalk
