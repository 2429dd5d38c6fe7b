// Python's values to and from the trees of studies and results.
#pragma once

#include <nanobind/nanobind.h>

#include <span>
#include <string>

#include "host/io/json_fwd.hpp"

namespace tallywalk {

/// Takes dicts, lists, texts, numbers and booleans, as tallywalk/_study.py makes them.
Json from_python(nanobind::handle value);

/// Lists of numbers become NumPy arrays.
nanobind::object to_python(const Json& json);

/// Bytes that are no UTF-8 are replaced.
nanobind::object to_text(const std::string& text);

/// A NumPy array with a copy of the values.
nanobind::object to_matrix(std::span<const double> values, std::size_t rows, std::size_t columns);

}  // namespace tallywalk
