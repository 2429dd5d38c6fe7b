// Looks beyond a pilot's chains: for other peaks, and for edges of the density.
#pragma once

#include "host/kinds/mcmc/sampling/pilot/observation.hpp"

namespace tallywalk {

/// Replaces the start of every second group by one of the highest of many scattered points, so that
/// a peak which `initial` misses can still be found.
void add_searched_starts(kernels::SamplerPlan& plan);

/// Replaces the chains that are stuck in peaks with too little mass to change a mean or an sd.
void drop_negligible_peaks(PilotChains& chains, const Observation& stage);

/// Evaluates the density about one sd away from the pilot's draws. It throws an `InputError` if the
/// density is undefined there, and returns an objection if overflow, underflow or an undefined
/// gradient cuts it off.
std::string probe_edges(const SamplerModel& model, const PilotChains& chains,
                        const Observation& seen);

}  // namespace tallywalk
