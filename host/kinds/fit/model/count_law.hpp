// The distributions that `observe` and `first` name, whose parameters are formulas.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/formula/draw_statement.hpp"

namespace tallywalk {

/// The law of a count given the population, or of a first population. Its formulas have the same
/// slots as a rate's: n, t, and then the unknowns.
class CountLaw {
 public:
  /// Reads the value of `key`, which is a statement about the name `subject`.
  CountLaw(const std::string& statement, const std::string& subject, const Scope& scope,
           const std::string& key);

  bool is_discrete() const { return info(law_.distribution).is_discrete; }
  bool depends_on(int slot) const;
  /// Returns the law with these values of the unknowns, which the functions below need.
  CountLaw given(std::span<const double> values) const;

  /// Returns the log density of x. It is minus infinity where the parameters are not valid.
  double log_density(double x, std::int64_t n, double t) const;
  /// Returns the same for each of `count` populations from `first` on.
  std::vector<double> log_densities(double x, std::int64_t first, std::size_t count,
                                    double t) const;
  /// Returns the distribution's parameters for a population, padded to three.
  std::array<double, 3> parameters(std::int64_t n, double t) const;
  Distribution distribution() const { return law_.distribution; }

 private:
  DrawLaw law_;
};

}  // namespace tallywalk
