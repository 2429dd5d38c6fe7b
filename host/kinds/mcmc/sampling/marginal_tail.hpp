// Reads the tail of one variable's marginal law from the joint density.
#pragma once

#include "host/kinds/mcmc/model/sampler_model.hpp"
#include "kernels/mcmc/plan.hpp"

namespace tallywalk {

/// The power by which the variable's heavier tail falls, between 30 and 90 sds from its mean. The
/// other variables follow it there, as they do on a ridge or in a multivariate t. It is infinite
/// where the variable is bounded or has no mass that far out. The sample must have a covariance.
double marginal_tail_index(const SamplerModel& model, const kernels::TargetDensity& density,
                           const Posterior& sample, int variable);

}  // namespace tallywalk
