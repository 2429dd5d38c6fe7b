// The table of distributions, which serves priors, likelihoods, proposals, Gibbs updates and fits.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/random/family.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

struct Expression;

using Distribution = kernels::Family;

inline constexpr std::size_t max_distribution_parameters = 3;

template <class Value>
using Arguments = std::array<Value, max_distribution_parameters>;

/// The values that a parameter, or a draw, may take.
enum class Domain { real, strictly_positive, non_negative, probability, count, binary };

/// The smallest closed interval that holds a domain.
Bounds closure(Domain domain);
bool contains(Domain domain, double value);
/// Describes a domain as in "a positive number".
std::string_view describe(Domain domain);

struct DistributionInfo {
  struct Parameter {
    std::string_view name = {};
    Domain domain = Domain::real;
  };
  /// A value in the bulk of a distribution, and the scale of its spread around that value.
  struct Location {
    double centre;
    double scale = 1;
  };

  std::string_view name;
  /// The parameters, with empty names past the last.
  Arguments<Parameter> parameters;
  /// What makes the parameters valid for a draw.
  std::string_view requirement;
  Domain support;
  /// The normalised log density of x, for valid parameters and an x within the support.
  Expression (*log_density)(Expression x, const Arguments<Expression>& arguments);
  /// The scale is 1 unless the support is the whole line.
  Location (*location)(const Arguments<double>& arguments);
  /// The parameters that are the lower and the upper end of the support, if any are.
  std::optional<int> lower_end = {};
  std::optional<int> upper_end = {};
  bool is_discrete = support == Domain::count || support == Domain::binary;

  std::size_t arity() const;
  /// The call as users write it, as in "normal(mean, sd)".
  std::string signature() const;
  /// Whether these parameters give a density. A draw may also allow a spread of 0.
  bool accepts(const Arguments<double>& arguments) const;
  /// The smallest closed interval that holds the support.
  Bounds bounds(const Arguments<double>& arguments) const;
};

const DistributionInfo& info(Distribution distribution);

std::optional<Distribution> find_distribution(std::string_view name);

/// A hint for a name that is no distribution. It names one only if that is the law that was meant,
/// and gives its parameters, since other programs order and scale theirs differently.
std::string suggest_distribution(std::string_view name);

/// The normalised log density: -inf outside the support, and NaN for invalid parameters.
double log_density_at(Distribution distribution, double x, const Arguments<double>& arguments);

}  // namespace tallywalk
