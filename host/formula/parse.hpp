// Reads the text of a formula.
#pragma once

#include <string>
#include <string_view>

#include "host/formula/formula.hpp"

namespace tallywalk {

inline constexpr std::size_t max_formula_length = 200'000;
inline constexpr int max_formula_depth = 200;

/// The names that a formula may use. A variable's slot is its place in the list.
struct Scope {
  std::vector<std::string> variables = {};
  Parameters parameters = {};
  std::shared_ptr<const DataTable> data = {};
};

/// Throws an `InputError` about `key` if the text is no formula, or uses an unknown name.
Formula parse_formula(std::string_view text, const Scope& scope, const std::string& key);

}  // namespace tallywalk
