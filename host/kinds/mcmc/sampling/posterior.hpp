// From the tally to the summaries of all chains.
#pragma once

#include "host/kinds/mcmc/sampling/counts.hpp"

namespace tallywalk {

/// The `schedule` has the lengths of the run. With `own_moves`, tallywalk chose the moves.
Posterior summarize_chains(const SamplerModel& model, const Schedule& schedule,
                           const SamplerCounts& counts, bool own_moves);

}  // namespace tallywalk
