// One line of the priors or of the likelihood, with its names resolved: x ~ law(arguments).
#pragma once

#include <string>
#include <vector>

#include "host/formula/distributions.hpp"
#include "host/formula/ranges.hpp"
#include "host/kinds/mcmc/model/names.hpp"

namespace tallywalk {

struct SamplingStatement {
  /// "priors" or "likelihood", and the line as it was written.
  std::string key;
  std::string text;
  const DistributionInfo* law = nullptr;
  Expression x = {};
  Arguments<Expression> arguments = {};
  /// The factor over whose levels an indexed prior holds.
  const Factor* factor = nullptr;

  /// Checks the arguments, and the observations, that no unknown enters. An error names the row.
  void check(const DataTable* data) const;
  /// Pairs that must be in order for the density to be positive, as (lesser, greater).
  std::vector<std::pair<Expression, Expression>> constraints() const;
  /// The log density, summed over the rows. It is -inf wherever a constraint fails.
  Expression log_density(Ranges& ranges) const;
  /// The arguments, if they are all constants.
  std::optional<Arguments<double>> constant_arguments() const;
};

}  // namespace tallywalk
