// A fit as a job: Metropolis-Hastings chains on the exact posterior, after a tempered pilot.
#pragma once

#include "host/schedule/job.hpp"
#include "tallywalk/fit.hpp"

namespace tallywalk {

/// Each chain keeps one thread busy.
inline constexpr std::uint64_t default_fit_chains = 32;

std::unique_ptr<Job> make_job(const FitStudy& study, kernels::SweepPoint point);
FitResult solve_study(const FitStudy& study);

}  // namespace tallywalk
