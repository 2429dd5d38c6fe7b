// A fit with its formulas parsed and its counts checked.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/kinds/birth_death/model/process.hpp"
#include "host/kinds/fit/model/counts.hpp"
#include "host/kinds/fit/model/prior.hpp"
#include "tallywalk/fit.hpp"

namespace tallywalk {

struct FitModel {
  static constexpr std::size_t max_unknowns = 20;

  /// Throws an `InputError` for the first fault.
  explicit FitModel(const Fit& fit);

  /// The values of the unknowns at a position on each prior's line.
  std::vector<double> values_at(std::span<const double> position) const;
  double log_prior(std::span<const double> values) const;

  std::vector<Prior> priors;
  std::vector<std::string> variables;
  /// With the variables as its unknowns.
  Process process;
  std::shared_ptr<const DataTable> table;
  CountData counts;
};

}  // namespace tallywalk
