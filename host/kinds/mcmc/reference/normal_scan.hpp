// The exact law of a Gibbs scan whose updates are all normal, with linear means and fixed spreads.
#pragma once

#include <optional>

#include "host/kinds/mcmc/model/schedule.hpp"

namespace tallywalk {

/// The stationary moments, and the autocorrelation from one sweep to the next. Throws a `RunError`
/// for any other scan, and for one that has no stationary law.
TargetMoments solve_normal_scan(const SamplerModel& model);

/// Whether the first counted draw is within 0.01 of the target in total variation. Gives nothing
/// where the bounds on that distance cannot tell, or where the scan or its start is not normal.
std::optional<Convergence> normal_scan_convergence(const SamplerModel& model,
                                                   const Schedule& schedule);

}  // namespace tallywalk
