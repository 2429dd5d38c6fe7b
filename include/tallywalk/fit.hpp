// Estimates the parameters of a birth-death process from counts of its population.
#pragma once

#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "tallywalk/birth_death.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk {

struct Fit {
  /// The rates, whose formulas use the unknowns like parameters.
  BirthDeath model;
  /// The table with the columns time and count, and optionally series. Times may be dates, which
  /// count as days from the earliest.
  std::shared_ptr<const DataTable> counts;
  /// One prior for each unknown, as in "lambda ~ uniform(0, 2)".
  DrawStatements priors;
  /// The order of the unknowns in results, which is by default that of `priors`.
  std::vector<std::string> variables = {};
  /// The law of a count given the population n, as in "count ~ binomial(n, p)". If it is empty,
  /// the counts are exact.
  std::string observe = {};
  /// The law of each series' first population, as in "n ~ poisson(15)". If it is empty, all
  /// populations are equally likely, and the likelihood is conditional on the first count.
  std::string first = {};
};

struct FitStudy {
  Fit model;
  /// The chains start from a tempered sample of the posterior. The search for the likelihood's
  /// peak also starts from `initial`, which may name only some of the unknowns.
  Sampling sampling = {};
  /// The times of a forecast, in increasing order and none before the data's last.
  std::vector<double> forecast = {};
};

/// The peak of the likelihood where the priors are positive. Its lists follow the variables.
struct MaximumLikelihood {
  std::vector<double> estimate;
  /// The standard errors from the observed information. One is NaN, with a note, for a variable at
  /// an end of its range, and all are where the counts do not determine the variables.
  std::vector<double> se;
  SquareMatrix covariance;
  double log_likelihood = 0;
  /// Akaike's criterion: twice the number of unknowns, less twice the log likelihood.
  double aic = 0;
  std::vector<std::string> notes;
};

/// A test of whether the counts could have come from the model at the estimate.
struct Goodness {
  /// A p-value below this level rejects the model.
  static constexpr double level = 1e-3;

  /// It is NaN where there are too few counts for a test.
  double p_value = std::numeric_limits<double>::quiet_NaN();
  /// A clause on the strongest evidence against the model, or on why there is no test.
  std::string reason;

  bool rejects() const { return p_value < level; }
};

/// One population's counts in the order of their times, without the rows that have no count.
struct CountSeries {
  std::string name;
  std::vector<double> times;
  std::vector<double> counts;
};

struct FitResult : SamplerResult {
  MaximumLikelihood maximum_likelihood;
  Goodness goodness;
  /// The series in order of first appearance. The three lists below follow them.
  std::vector<CountSeries> series;
  /// The law of each count but the first, given the earlier counts, at the estimate.
  std::vector<Population> fitted;
  /// With `observe`, the law of the population at each count, given all counts, at the estimate.
  std::vector<Population> hidden;
  /// The posterior predictive law of the population at the study's `forecast` times.
  std::vector<Population> forecast;
  /// The date of time 0 as in "2020-03-01", if the data's times are dates.
  std::string origin;
};

/// Samples the posterior, on the CPU. `run(FitStudy{...})` gives all that a fit can tell.
Posterior simulate(const Fit& fit, const Sampling& sampling, const Options& options = {});

/// Throws an `InputError` that names a row if the model cannot produce the counts.
MaximumLikelihood maximum_likelihood(const Fit& fit);

/// Returns the log likelihood of `values`, which follow the variables. It is minus infinity where
/// the counts cannot happen, or where the process would reach a rate that is not valid.
double log_likelihood(const Fit& fit, const std::vector<double>& values);

}  // namespace tallywalk
