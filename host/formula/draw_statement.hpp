// Distributions as users write them: "normal(0, 1)" and "x ~ normal(rho*y, 1)".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/formula/parse.hpp"

namespace tallywalk {

enum class Distribution { normal, lognormal, uniform, exponential, gamma, beta, poisson, binomial };

struct DistributionInfo {
  std::string_view name;
  /// The second is empty if there is only one.
  std::string_view parameters[2];
  /// What makes the parameters valid.
  std::string_view requirement;
  bool is_discrete = false;

  std::size_t arity() const { return parameters[1].empty() ? 1 : 2; }
};

const DistributionInfo& info(Distribution distribution);

/// A distribution whose parameters are formulas.
struct DrawLaw {
  Distribution distribution;
  /// Always two. The second repeats the first where the distribution has only one.
  std::vector<Formula> arguments;

  /// With the parameters' values at a point, as in "normal(mean = 0, sd = -1)".
  std::string describe(std::span<const double> point) const;
};

struct DrawStatement {
  /// The slot of the variable that is drawn.
  int variable;
  DrawLaw law;
};

/// Whether `text` begins as a call of a distribution.
bool names_distribution(std::string_view text);

/// The name on the left of a statement. All of these throw an `InputError` about `key`.
std::string drawn_name(std::string_view statement, const std::string& key);
DrawLaw parse_law(std::string_view text, const Scope& scope, const std::string& key);
DrawStatement parse_statement(std::string_view text, const Scope& scope, const std::string& key);

/// The slot of a variable.
int slot_of(const std::string& name, const std::vector<std::string>& variables,
            const std::string& key);

}  // namespace tallywalk
