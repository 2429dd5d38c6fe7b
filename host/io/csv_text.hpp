// Tidy tables as CSV text, and back.
#pragma once

#include <string_view>

#include "host/io/tidy_tables.hpp"

namespace tallywalk {

/// Appends one line, with its end. A missing value is an empty cell, and text never becomes a
/// spreadsheet's formula.
void append_csv_line(std::string& text, std::span<const Cell> cells);
std::string csv_header(const std::vector<std::string>& columns);

/// Gives `sink` the cells from which `append_csv_line` made `text`. Letter k of `types` is 't' if
/// column k holds text. In the other columns, a cell is a number if it reads as one.
void read_csv_lines(std::string_view text, std::string_view types, const TidyTable::Sink& sink);

}  // namespace tallywalk
