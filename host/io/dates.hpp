// Reads dates, as people and programs write them in a column of a table.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tallywalk/inputs.hpp"

namespace tallywalk {

/// Returns each cell of a column as days since 1970-01-01, with NaN for a cell that is no date, or
/// nothing if no cell is a date. One order of day, month and year holds for the whole column.
/// Throws an `InputError` that points to a row if no order fits all cells, or if several do.
std::optional<std::vector<double>> read_dates(const DataTable& table, std::size_t column);

/// Returns whether the text is a date in some order of day, month and year.
bool is_date(std::string_view text);

/// Returns the days since 1970-01-01 of a date that can be read in only one way.
std::optional<double> parse_date(std::string_view text);

/// Writes days since 1970-01-01 as in "2020-03-01", with the time of day unless that is midnight.
std::string format_date(double days);

}  // namespace tallywalk
