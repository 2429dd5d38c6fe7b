// Where real-valued chains start, and why one stopped.
#pragma once

#include "host/kinds/mcmc/model/schedule.hpp"
#include "kernels/mcmc/plan.hpp"

namespace tallywalk {

/// Returns the table `Segment::starts`, in the plan's coordinates. A random start where the density
/// is 0 is drawn again.
std::vector<double> draw_starts(const SamplerModel& model, const Schedule& schedule,
                                const kernels::SamplerPlan& plan);

/// Throws the `InputError` that explains the fault.
[[noreturn]] void refuse(const SamplerModel& model, const kernels::ChainFault& fault);

}  // namespace tallywalk
