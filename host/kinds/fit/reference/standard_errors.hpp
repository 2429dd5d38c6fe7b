// Standard errors from the observed information. The priors give only the range of each unknown.
#pragma once

#include "host/kinds/fit/model/fit_model.hpp"
#include "host/numerics/nelder_mead.hpp"

namespace tallywalk {

/// Describes the `peak` of a log likelihood, which is a function of the unconstrained positions.
MaximumLikelihood with_standard_errors(const FitModel& model, const Surface& log_likelihood,
                                       const Candidate& peak);

}  // namespace tallywalk
