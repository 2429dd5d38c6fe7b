// Looks for the peaks that chains with a given proposal never reach.
#pragma once

#include <string>

#include "host/kinds/mcmc/sampling/pilot/observation.hpp"

namespace tallywalk {

/// Returns an objection if the target has a peak that matters away from where chains of this plan
/// were `seen` to mix. It runs `count` chains of its own.
std::string look_for_other_peaks(const SamplerModel& model, kernels::SamplerPlan plan,
                                 const Observation& seen, int count, SharedWork& workers);

}  // namespace tallywalk
