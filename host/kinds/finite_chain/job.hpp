// Studies of Markov chains and of discrete Metropolis-Hastings.
#pragma once

#include "host/schedule/job.hpp"

namespace tallywalk {

std::unique_ptr<Job> make_job(const FiniteChainStudy& study, kernels::SweepPoint point);
FiniteChainResult solve_study(const FiniteChainStudy& study);

}  // namespace tallywalk
