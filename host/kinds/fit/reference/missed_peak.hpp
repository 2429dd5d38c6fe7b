// Checks a sample of the posterior against the peak that the likelihood's own search found.
#pragma once

#include <vector>

#include "host/kinds/fit/reference/likelihood.hpp"

namespace tallywalk {

/// Returns whether the `peak` holds a share of the posterior that matters, by Laplace's
/// approximation, although none of the `draws` is near it.
bool misses_peak(const LikelihoodFunction& likelihood, const MaximumLikelihood& peak,
                 const std::vector<std::vector<double>>& draws);

}  // namespace tallywalk
