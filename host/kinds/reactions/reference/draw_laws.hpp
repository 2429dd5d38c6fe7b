// The distribution functions and moments of what a reaction model draws.
#pragma once

#include "host/formula/distributions.hpp"

namespace tallywalk {

/// P(X <= x), or NaN if the arguments give no law with a spread.
double distribution_function(Distribution distribution, double x, const Arguments<double>& a);

/// The part of the interval from 0 to 1 that a draw of `x` stands for. A point that is uniform in
/// it is uniform in the whole interval, if the draw follows the law.
std::pair<double, double> probability_span(Distribution distribution, double x,
                                           const Arguments<double>& a);

struct CountMoments {
  double mean;
  double variance;
};

/// The moments of a discrete law, or of the fixed value that `flat` stands for.
CountMoments count_moments(Distribution distribution, const Arguments<double>& a);

}  // namespace tallywalk
