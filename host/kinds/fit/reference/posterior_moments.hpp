// The exact reference of a fit's posterior, which shares only the likelihood with the sampler.
#pragma once

#include "host/kinds/fit/reference/peak.hpp"

namespace tallywalk {

/// Integrates the posterior, after its own search for peaks all over the range of the priors.
/// The grid must also account for the mass at any `draws`, but it does not start from them.
/// Throws a `RunError` for more than two unknowns, and wherever it cannot vouch for the answer.
TargetMoments posterior_moments(const LikelihoodPeak& peak,
                                const std::vector<std::vector<double>>& draws = {});

}  // namespace tallywalk
