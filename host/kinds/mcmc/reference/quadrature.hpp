// The moments of a density in one or two variables.
#pragma once

#include "host/kinds/mcmc/model/sampler_model.hpp"
#include "host/kinds/mcmc/reference/unconstrained_density.hpp"

namespace tallywalk {

/// Integrates a formula in one or two variables. Throws a `RunError` for any other model, and
/// wherever it cannot vouch for the answer.
TargetMoments integrate_density(const SamplerModel& model);

/// Refines a grid around the peak until the error, in standard deviations, is under `enough`.
TargetMoments integrate(UnconstrainedDensity& density, Survey found, double enough);

}  // namespace tallywalk
