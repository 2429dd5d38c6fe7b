// What the model at its estimate says of the counts: their predictive laws, the hidden population,
// and whether it could have made them.
#pragma once

#include <vector>

#include "host/kinds/fit/model/fit_model.hpp"

namespace tallywalk {

/// Sets the result's `series`, `fitted`, `hidden` and `goodness`, for its maximum likelihood.
void assess_fit(const FitModel& model, FitResult& result);

/// Tests residuals, by series, that are independent standard normals if the model is right, but for
/// the fitting of so many `unknowns`.
Goodness test_residuals(const std::vector<std::vector<double>>& residuals, std::size_t unknowns);

}  // namespace tallywalk
