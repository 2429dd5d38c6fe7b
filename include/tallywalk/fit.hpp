// The parameters of a birth-death process, from counts of its population.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tallywalk/birth_death.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk {

struct Fit {
  /// Its formulas use the unknowns like parameters, and may not use t.
  BirthDeath model;
  /// The columns time and count, and optionally series. The first count of a series is given.
  std::shared_ptr<const DataTable> counts;
  /// One for each unknown, as in "lambda ~ uniform(0, 2)".
  DrawStatements priors;
  /// By default, in the order of `priors`.
  std::vector<std::string> variables = {};
};

struct FitStudy {
  Fit model;
  /// A variable without an `initial` value starts from its prior.
  Sampling sampling = {.chains = 8, .warmup = 500, .steps = 1000};
};

/// The peak of the likelihood where the priors are positive. Lists follow the variables.
struct MaximumLikelihood {
  std::vector<double> estimate;
  /// From the curvature at the peak. NaN, with a note, for a variable at an end of its range, and
  /// where the counts do not determine the variables.
  std::vector<double> se;
  SquareMatrix covariance;
  double log_likelihood = 0;
  std::vector<std::string> notes;
};

struct FitResult : SamplerResult {
  MaximumLikelihood maximum_likelihood;
};

/// Samples the posterior, on the CPU.
Posterior simulate(const Fit& fit, const Sampling& sampling, const Options& options = {});

/// Throws an `InputError` that names a row if the model cannot produce the counts.
MaximumLikelihood maximum_likelihood(const Fit& fit);

/// For `values` that follow the variables. Minus infinity where the counts cannot happen, or where
/// the process would reach a rate that is not valid.
double log_likelihood(const Fit& fit, const std::vector<double>& values);

}  // namespace tallywalk
