// Distributions as users write them: "normal(0, 1)" and "x ~ normal(rho*y, 1)".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/formula/distributions.hpp"
#include "host/formula/parse.hpp"

namespace tallywalk {

/// A distribution whose parameters are formulas.
struct DrawLaw {
  Distribution distribution;
  /// There are at least two: the second repeats the first where the distribution has only one.
  std::vector<Formula> arguments;

  /// The values of the parameters at a point. Those past the last repeat it.
  Arguments<double> values(std::span<const double> point) const;
  /// Describes the law with the parameters' values at a point, as in "normal(mean = 0, sd = -1)".
  std::string describe(std::span<const double> point) const;
};

struct DrawStatement {
  /// The slot of the variable that is drawn.
  int variable;
  DrawLaw law;
};

/// A distribution as it was written, with the text of each argument.
struct WrittenLaw {
  Distribution distribution;
  std::vector<std::string_view> arguments;
};

/// The text before the bracket of a call.
std::string_view called_name(std::string_view text);
/// The texts between the commas of a call, or nothing if `text` is not one whole call.
std::vector<std::string_view> call_arguments(std::string_view text);

/// Whether `text` begins as a call of a distribution.
bool names_distribution(std::string_view text);

/// The name on the left of a statement. All of these throw an `InputError` about `key`.
std::string drawn_name(std::string_view statement, const std::string& key);
/// Reads a call of any distribution, `flat` included.
WrittenLaw split_law(std::string_view text, const std::string& key);
/// Reads a distribution that can be drawn from.
DrawLaw parse_law(std::string_view text, const Scope& scope, const std::string& key);
DrawStatement parse_statement(std::string_view text, const Scope& scope, const std::string& key);

/// The slot of a variable.
int slot_of(const std::string& name, const std::vector<std::string>& variables,
            const std::string& key);

}  // namespace tallywalk
