#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "tallywalk/birth_death.hpp"

namespace tallywalk {

/// The same rates, spelt so that they are not recognised as linear.
inline BirthDeath disguised(const LinearRates& rates) {
  BirthDeath model = BirthDeath::linear(rates);
  model.birth = "lambda*abs(n) + a";
  return model;
}

/// The sum of |p_j - truth(j)|, counting all the mass of `truth` that lies outside the law.
template <class Truth>
double total_error(const Law& law, Truth truth) {
  double error = 0;
  double covered = 0;
  for (std::int64_t state = law.first; state <= law.last(); ++state) {
    const double p = truth(state);
    error += std::abs(law.at(state) - p);
    covered += p;
  }
  return error + std::max(0.0, 1 - covered);
}

inline double total_error(const Law& law, const Law& truth) {
  return total_error(law, [&](std::int64_t state) { return truth.at(state); });
}

/// As a function of the state.
inline auto poisson_law(double mean) {
  return [mean](long double j) {
    return static_cast<double>(std::exp(j * std::log(mean * 1.0L) - mean - std::lgamma(j + 1)));
  };
}

inline std::string all_notes(const BirthDeathExact& exact) {
  std::string text;
  for (const std::string& note : exact.notes) {
    text += note;
  }
  return text;
}

}  // namespace tallywalk
