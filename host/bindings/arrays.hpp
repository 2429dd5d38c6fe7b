// Finds the arrays of numbers in a result, for the languages that have arrays.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "host/io/json.hpp"

namespace tallywalk {

/// The shape of a number, a list of numbers, or equal lists of those.
struct ArrayShape {
  std::vector<std::size_t> lengths;
  /// Whether every entry is an integer that fits 64 bits with a sign.
  bool whole = true;

  std::size_t size() const;
};

/// Finds the shape, if the value has one. Null, "inf" and "-inf" count as numbers. An empty list
/// has no shape.
std::optional<ArrayShape> array_shape(const Json& json);

/// The value of an entry that counts as a number.
double number_in(const Json& json);

/// Copies a value that has a shape row by row, and returns the end of the copy.
template <class Number>
Number* flatten(const Json& json, Number* to) {
  if (!json.is_array()) {
    *to = json.is_number() ? json.get<Number>() : static_cast<Number>(number_in(json));
    return to + 1;
  }
  for (const Json& entry : json.get_ref<const Json::array_t&>()) {
    to = flatten(entry, to);
  }
  return to;
}

}  // namespace tallywalk
