// How the chains of a fit move.
#pragma once

#include "host/kinds/fit/reference/peaks.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk {

/// At random, either a normal step or a fresh draw from a Student law near the posterior. The draw
/// has heavy tails, so a chain that starts far out in its prior jumps to the posterior at once, and
/// the steps explore what that law misses.
ProposalFunction fit_proposal(const FitPeaks& peaks);

}  // namespace tallywalk
