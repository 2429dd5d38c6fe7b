// A fit as a job: a Metropolis study whose density is the exact posterior.
#pragma once

#include "host/schedule/job.hpp"

namespace tallywalk {

std::unique_ptr<Job> make_job(const FitStudy& study, kernels::SweepPoint point);
FitResult solve_study(const FitStudy& study);

}  // namespace tallywalk
