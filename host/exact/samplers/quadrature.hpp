// The moments of a density in one or two variables.
#pragma once

#include "host/exact/samplers/landscape.hpp"
#include "host/model/sampler.hpp"

namespace tallywalk {

/// Throws a `RunError` for any other model, and wherever it cannot vouch for the answer.
TargetMoments integrate_density(const SamplerModel& model);

/// Refines until the error, in standard deviations, is under `enough`.
TargetMoments integrate(Landscape& landscape, Survey found, double enough);

}  // namespace tallywalk
