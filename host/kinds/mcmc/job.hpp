// Metropolis and Gibbs studies as jobs. Their results are `SamplerResult`s.
#pragma once

#include "host/kinds/mcmc/model/sampler_model.hpp"
#include "host/schedule/job.hpp"

namespace tallywalk {

std::unique_ptr<Job> make_job(SamplerModel model, const Sampling& sampling,
                              kernels::SweepPoint point);
std::unique_ptr<Job> make_job(const MetropolisStudy& study, kernels::SweepPoint point);
std::unique_ptr<Job> make_job(const GibbsStudy& study, kernels::SweepPoint point);

/// Sets the reference and the verdict, which is `unchecked` if `reference` throws a `RunError`.
void check_against(SamplerResult& result, const std::function<TargetMoments()>& reference);

SamplerResult solve_study(const MetropolisStudy& study);
SamplerResult solve_study(const GibbsStudy& study);

}  // namespace tallywalk
