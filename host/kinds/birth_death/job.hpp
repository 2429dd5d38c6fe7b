// Makes the job that samples a birth-death study, and solves one exactly.
#pragma once

#include "host/schedule/job.hpp"

namespace tallywalk {

std::unique_ptr<Job> make_job(const BirthDeathStudy& study, kernels::SweepPoint point);
BirthDeathResult solve_study(const BirthDeathStudy& study);

}  // namespace tallywalk
