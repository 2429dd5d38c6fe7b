// Logs of Poisson and binomial probabilities that keep their digits for counts in the billions.
#pragma once

namespace tallywalk {

/// A probability with its logarithm, which stays accurate when the probability underflows.
struct Chance {
  double p = 0;
  double log = 0;
};

double log_poisson(double count, double mean);

/// The counts need not be whole numbers.
double log_binomial(double successes, double failures, Chance success, Chance failure);

}  // namespace tallywalk
