// Lowers a model that is written as priors, definitions and a likelihood to one log density.
#pragma once

#include "host/kinds/mcmc/model/sampler_model.hpp"

namespace tallywalk {

bool has_statements(const Metropolis& model);

/// Sets the variables, bounds, density, derived quantities and default start of `lowered`.
void lower_statements(const Metropolis& model, SamplerModel& lowered);

}  // namespace tallywalk
