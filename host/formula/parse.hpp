// Reads the text of a formula.
#pragma once

#include <string>
#include <string_view>

#include "host/formula/formula.hpp"

namespace tallywalk {

inline constexpr std::size_t max_formula_length = 200'000;
inline constexpr int max_formula_depth = 200;

/// The names that a formula may use. A variable's slot is its position in the list.
struct Scope {
  std::vector<std::string> variables = {};
  Parameters parameters = {};
  std::shared_ptr<const DataTable> data = {};
};

/// Throws an `InputError` about `key` if the text is no formula, or uses an unknown name.
Formula parse_formula(std::string_view text, const Scope& scope, const std::string& key);

/// A use of a name, as in "mu" or "z[school]".
struct Reference {
  std::string name;
  std::optional<std::string> index = {};
  bool is_in_sum = false;

  bool operator==(const Reference&) const = default;
};

/// The text as one reference, or nothing if it is anything else.
std::optional<Reference> as_reference(std::string_view text);

/// A formula whose names are not yet resolved: its variable in slot k stands for `references[k]`.
struct FormulaTemplate {
  Formula formula;
  std::vector<Reference> references;
};

FormulaTemplate parse_template(std::string_view text, std::shared_ptr<const DataTable> data,
                               const std::string& key);

}  // namespace tallywalk
