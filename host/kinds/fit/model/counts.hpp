// The counts that a fit is to explain, read from a table.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tallywalk/fit.hpp"

namespace tallywalk {

struct TableSeries : CountSeries {
  /// The row of the table that each count came from.
  std::vector<std::size_t> rows = {};
};

struct CountData {
  /// The series in order of first appearance.
  std::vector<TableSeries> series;
  /// If the times are dates, the earliest of them as days since 1970.
  std::optional<double> origin;
  /// Notes on the rows that are left out.
  std::vector<std::string> notes;
};

/// What the model lets a table hold.
struct CountRules {
  /// Whether a count may be any number, as a measurement with a continuous error may.
  bool allows_fractions = false;
  /// Whether a series with only one count tells anything.
  bool uses_first_count = false;
};

/// Rows may come in any order. Throws an `InputError` that points to the first row at fault.
CountData read_counts(const DataTable& table, const CountRules& rules);

/// Returns the date of time 0 as days since 1970, or nothing if the table's times are numbers.
std::optional<double> time_origin(const DataTable& table);

/// Throws an `InputError` that points to a row.
[[noreturn]] void refuse_row(const DataTable& table, std::size_t row, const std::string& message,
                             const std::string& hint);

}  // namespace tallywalk
