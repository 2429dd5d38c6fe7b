// The distributions that `observe` and `first` name, whose parameters are formulas.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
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

  Distribution distribution() const;
  bool is_discrete() const { return info(distribution()).is_discrete; }
  bool depends_on(int slot) const;
  /// Returns the law with these values of the unknowns, which the functions below need.
  CountLaw given(std::span<const double> values) const;

  Arguments<double> parameters(std::int64_t n, double t) const;
  /// Returns the log density of x. It is minus infinity where the parameters are not valid.
  double log_density(double x, std::int64_t n, double t) const;
  /// Returns the same, on SIMD lanes, for each of `count` populations from `first` on. Without an
  /// x, it is the log density of each population itself.
  std::vector<double> log_densities(std::optional<double> x, std::int64_t first, std::size_t count,
                                    double t) const;

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
  std::vector<double> unknowns_;
};

}  // namespace tallywalk
