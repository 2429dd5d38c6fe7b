// A fit with its formulas parsed and its counts checked.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/formula/interval.hpp"
#include "host/kinds/birth_death/model/process.hpp"
#include "host/kinds/fit/model/count_law.hpp"
#include "host/kinds/fit/model/counts.hpp"
#include "host/kinds/fit/model/prior.hpp"
#include "tallywalk/fit.hpp"

namespace tallywalk {

/// The rates and the laws of a fit at some values of its unknowns.
struct FixedModel {
  Process process;
  std::optional<CountLaw> observe;
  std::optional<CountLaw> first;
};

/// An end of a prior's range, near which the mass within a distance x grows like x^exponent.
struct SingularEnd {
  double end;
  /// The signed distance from the end to where the mass that is nearer has been moved.
  double offset;
  double exponent;
};

struct FitModel {
  static constexpr std::size_t max_unknowns = 20;

  /// Throws an `InputError` for the first fault.
  explicit FitModel(const Fit& fit);

  FixedModel given(std::span<const double> values) const;
  /// Returns the values of the unknowns at a position in their unconstrained coordinates.
  std::vector<double> values_at(std::span<const double> position) const;
  /// Returns the log density of the prior of one unknown. Mass that lies nearer to an end of the
  /// range than doubles can tell, as half of gamma(0.001, 0.001) does, is moved just inside.
  double log_prior(std::size_t unknown, double value) const;
  double log_prior(std::span<const double> values) const;
  /// Throws an `InputError` unless the times increase, and none lies before the data's last.
  void check_forecast(const std::vector<double>& times) const;

  std::vector<Prior> priors;
  std::vector<std::string> variables;
  /// The process and the two laws have the variables as their unknowns.
  Process process;
  std::optional<CountLaw> observe;
  std::optional<CountLaw> first;
  std::shared_ptr<const DataTable> table;
  CountData counts;
  /// For each unknown, the ends of its range at which its prior's density is infinite.
  std::vector<std::vector<SingularEnd>> singular_ends;

 private:
  Process process_given(std::span<const double> values) const;

  /// The times of the first count and of the last.
  Interval period_;
  /// The process with max(0, birth), if the priors let births be negative.
  std::optional<Process> capped_;
};

}  // namespace tallywalk
