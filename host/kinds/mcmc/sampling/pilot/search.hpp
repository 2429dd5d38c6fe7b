// Looks beyond a pilot's chains: for other peaks, and for edges of the density.
#pragma once

#include "host/kinds/mcmc/sampling/pilot/observation.hpp"

namespace tallywalk {

/// Replaces the start of every second group by one of the highest of many scattered points, so that
/// a peak which `initial` misses can still be found.
void add_searched_starts(kernels::SamplerPlan& plan);

/// For chains that have mixed with a given proposal, returns an objection if a scattered point far
/// from all their draws is as high as they are. The plan is in the model's own variables.
std::string look_for_other_peaks(const SamplerModel& model, kernels::SamplerPlan plan,
                                 const Observation& seen);

/// Replaces the chains that are stuck in peaks with too little mass to change a mean or an sd.
void drop_negligible_peaks(PilotChains& chains, const Observation& stage);

/// Evaluates the density about one sd away from the pilot's draws. It throws an `InputError` if the
/// density is undefined there, and returns an objection if overflow, underflow or an undefined
/// gradient cuts it off.
std::string probe_edges(const SamplerModel& model, const PilotChains& chains,
                        const Observation& seen);

}  // namespace tallywalk
