// The values that studies of any kind are given.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tallywalk {

/// A matrix as a list of rows.
using SquareMatrix = std::vector<std::vector<double>>;

/// The range of a real variable, with both of its ends. A density is 0 outside it.
struct Bounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

/// Named numbers.
using Parameters = std::map<std::string, double>;

/// Named columns of equal length, over whose rows `sum(...)` adds. A table built in code needs
/// only `names` and `columns`.
struct DataTable {
  std::vector<std::string> names;
  /// NaN stands for a cell that is no number.
  std::vector<std::vector<double>> columns;
  /// For each column that has text in it, this holds all of its cells as written.
  std::vector<std::vector<std::string>> texts = {};
  /// These are the file that the table was read from, and the line of each row in it.
  std::string file = {};
  std::vector<std::size_t> lines = {};
  /// For a table from a file, this returns any cell as written, so that 1.10 differs from 1.1.
  std::function<std::string(std::size_t column, std::size_t row)> written = {};

  std::size_t rows() const { return columns.empty() ? 0 : columns.front().size(); }
  /// Returns the column of that name, or else the first whose name differs only in case.
  std::optional<std::size_t> find(std::string_view name) const;
  /// Returns `columns[column]`, or throws an `InputError` about its first cell that is no number.
  const std::vector<double>& numbers(std::size_t column) const;
  /// Returns a cell of any column as a label.
  std::string text(std::size_t column, std::size_t row) const;
  /// Returns where a row stands, as in "counts.csv:7", for `Error::locate`.
  std::string place(std::size_t row) const;
};

/// Reads a CSV file whose header names the columns. docs/tables.md lists the accepted forms.
DataTable read_data_table(const std::filesystem::path& path);

}  // namespace tallywalk
