// The counts that a fit is to explain.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tallywalk/birth_death_result.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// A change from one count of a series to the next.
struct Change : Transition {
  /// The row of the later count, where the change first occurs.
  std::size_t row = 0;
  double repeats = 1;
};

struct CountData {
  /// Each distinct change once, in the order of their rows.
  std::vector<Change> changes;
  /// On the rows that are left out.
  std::vector<std::string> notes;
};

/// Rows may come in any order. Throws an `InputError` that points to the first row at fault.
CountData read_counts(const DataTable& table);

/// Throws an `InputError` that points to a row.
[[noreturn]] void refuse_row(const DataTable& table, std::size_t row, const std::string& message,
                             const std::string& hint);

}  // namespace tallywalk
