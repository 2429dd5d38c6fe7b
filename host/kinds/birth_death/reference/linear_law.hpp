// The law of a linear process with immigration, in closed form.
#pragma once

#include <cstdint>

#include "host/kinds/birth_death/reference/pieces.hpp"
#include "host/numerics/densities.hpp"
#include "tallywalk/birth_death.hpp"

namespace tallywalk {

/// The individuals at t = 0: exactly `count`, or a Poisson number with that mean.
struct Founders {
  double count = 0;
  bool poisson = false;
};

struct Cumulants {
  double mean = 0;
  double variance = 0;
  double third = 0;
  double fourth = 0;
};

/// By time t, a founder's family has died out with probability alpha, and otherwise has size k >= 1
/// with probability (1 - beta) beta^(k - 1). The immigrants' families add up to a negative binomial
/// with the same beta and shape a/lambda, which is a Poisson at lambda = 0.
class LinearLaw {
 public:
  LinearLaw(const LinearRates& rates, double time);

  Cumulants cumulants(Founders founders) const;
  double extinct(Founders founders) const;
  /// Returns Chernoff's bounds on the population, each passed with a chance under 1e-21.
  Envelope range(Founders founders) const;
  /// Returns the probabilities of the states in `range`, which came from the function of that name.
  Piece law(Founders founders, const Envelope& range) const;
  double log_transition(std::int64_t from, std::int64_t to) const;

 private:
  double log_generating(Founders founders, double theta) const;
  double tail_bound(Founders founders, double theta, double largest) const;
  void fill_by_sums(Founders founders, Piece& piece) const;
  void fill_by_ratios(double founders, Piece& piece) const;
  double log_offspring(double families, double others) const;

  /// The mean size of a founder's family, e^((lambda - mu) t).
  double growth_;
  /// The odds beta/(1 - beta).
  double odds_;
  /// The mean size of all the immigrants' families.
  double immigrants_;
  /// The shape a/lambda of the immigrants' negative binomial.
  double shape_;
  /// The product beta a/lambda, which has a limit at lambda = 0.
  double rho_;
  Chance alpha_;
  Chance not_alpha_;
  Chance beta_;
  Chance not_beta_;
};

}  // namespace tallywalk
