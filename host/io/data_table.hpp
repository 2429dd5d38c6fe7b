// Finds the named columns in a table. `read_data_table` does the same for a file.
#pragma once

#include "host/io/table.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

inline constexpr std::size_t max_title_rows = 1000;

/// The data of a table stand in the rows after `header` and before `end`.
struct DataRows {
  std::size_t header;
  std::size_t end;
};

/// Finds the header by the numbers below it, and leaves out remarks after the last number.
DataRows find_data_rows(const Table& table);

/// Returns the columns that have a name in the header.
DataTable named_columns(Table source, DataRows rows);

/// Returns the named columns of the data rows, and refuses rows of totals.
DataTable data_table(Table source);

}  // namespace tallywalk
