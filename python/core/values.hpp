// Python's values to and from the trees of studies and results.
#pragma once

#include <nanobind/nanobind.h>

#include <span>
#include <string>

#include "host/io/json_fwd.hpp"
#include "host/io/tidy_tables.hpp"

namespace tallywalk {

/// Converts dicts, lists, texts, numbers and booleans, as tallywalk/_study.py makes them.
Json from_python(nanobind::handle value);

/// Converts a tree. Lists of numbers become NumPy arrays.
nanobind::object to_python(const Json& json);

/// Makes a str, in which bytes that are not UTF-8 are replaced.
nanobind::object to_text(const std::string& text);

/// A NumPy array with a copy of the values.
nanobind::object to_matrix(std::span<const double> values, std::size_t rows, std::size_t columns);

/// One column of a tidy table. Text gives a list, and numbers an array, of integers if all are
/// whole.
class FrameColumn {
 public:
  void add(const Cell& cell);
  nanobind::object to_python() const;

 private:
  /// A text or a missing value is NaN here. A long double holds every 64-bit integer.
  std::vector<long double> numbers_;
  /// This ends at the last row that has text, and is empty for a column of numbers.
  std::vector<std::string> texts_;
};

}  // namespace tallywalk
