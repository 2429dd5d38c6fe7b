// Studies of reaction networks.
#pragma once

#include "host/schedule/job.hpp"

namespace tallywalk {

std::unique_ptr<Job> make_job(const ReactionStudy& study, kernels::SweepPoint point);
ReactionResult solve_study(const ReactionStudy& study);

}  // namespace tallywalk
