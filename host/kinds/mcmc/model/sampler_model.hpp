// Metropolis and Gibbs models with their formulas parsed: all that samplers and references share.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/kinds/mcmc/model/update.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk {

inline constexpr std::size_t max_statements = 1000;

/// A Metropolis model has either a `density` or a `density_function`. A Gibbs model has neither.
struct SamplerModel {
  explicit SamplerModel(const Metropolis& model);
  explicit SamplerModel(const Gibbs& model);

  int size() const { return static_cast<int>(scope.variables.size()); }
  bool has_density() const { return density || density_function; }
  /// The variables, and then the derived quantities.
  std::vector<std::string> reported_names() const;
  int reported_size() const { return size() + static_cast<int>(derived_names.size()); }
  /// An interval that holds every draw of a reported quantity.
  Bounds support(int k) const;
  /// Whether every draw of the variable is an integer.
  bool is_discrete(int variable) const;
  /// The same starts, with that of an indexed variable given to each element that has none.
  StartingPoint with_elements(StartingPoint start) const;
  /// Describes a point as in "x = 1, y = 2".
  std::string describe(std::span<const double> point) const;
  /// A hint for a point at which the density is undefined. It offers only bounds that exclude it.
  std::string hint_for_undefined(std::span<const double> point) const;

  Scope scope;
  /// The log density, rewritten by `in_log_space`.
  std::optional<Formula> density;
  /// The quantities that are reported after the variables. A formula that is `per_row` stands for
  /// as many of the names as it has rows, as in `lower_formulas`.
  std::vector<std::string> derived_names;
  std::vector<Formula> derived;
  /// The starts that the priors suggest, for variables that `initial` leaves out.
  StartingPoint default_start;
  std::vector<IndexedVariable> indexed;
  /// Remarks on the data, for the result.
  std::vector<std::string> notes;
  DensityFunction density_function;
  GradientFunction gradient_function;
  DensityKernel density_kernel;
  /// If set, gives equally weighted draws from about the target. The chains start at those, and not
  /// at `initial`.
  std::function<std::vector<std::vector<double>>()> particles;
  /// The variables whose tails are known to fall faster than any power.
  std::set<int> light_tailed;
  /// The effective sample size that a run aims at by default.
  double wanted_ess = 20'000;
  std::vector<Bounds> bounds;
  /// A `StepScale` here has one scale for each variable.
  RealProposal proposal;
  /// The updates, or the proposal if it is written as statements.
  std::vector<Update> statements;
  /// The moments of a normal target, or empty.
  std::vector<double> mean;
  SquareMatrix covariance;
};

}  // namespace tallywalk
