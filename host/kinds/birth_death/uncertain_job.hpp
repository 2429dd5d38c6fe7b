// A birth-death study whose trajectories draw their own parameters, run as a reaction network.
#pragma once

#include "host/schedule/job.hpp"

namespace tallywalk {

/// Returns a job whose result is a `BirthDeathResult` without a reference. Its verdict comes from
/// replaying the run's own paths.
std::unique_ptr<Job> make_uncertain_job(const BirthDeathStudy& study, kernels::SweepPoint point);

}  // namespace tallywalk
