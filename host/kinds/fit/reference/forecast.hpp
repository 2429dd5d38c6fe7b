// The posterior predictive law of each series' population.
#pragma once

#include <vector>

#include "host/kinds/fit/model/fit_model.hpp"
#include "kernels/random/stream.hpp"

namespace tallywalk {

/// Mixes the exact laws at `times` over the posterior's `draws`, or over as many as it can afford.
/// Under each draw, a series starts from its last count, or with `observe` from its filtered law.
/// Throws an `Error` if a draw's law costs too much, or reaches rates that are not valid.
std::vector<Population> forecast(const FitModel& model,
                                 const std::vector<std::vector<double>>& draws,
                                 const std::vector<double>& times, kernels::StreamKey key);

}  // namespace tallywalk
