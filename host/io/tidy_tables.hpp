// The CSV tables of a result: one observation a row, one variable a column.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace tallywalk {

/// Nothing and NaN are written as empty cells. Text never becomes a spreadsheet formula.
using Cell = std::variant<std::monostate, double, std::int64_t, std::uint64_t, std::string>;

/// Entry k of a list, or nothing past its end.
template <class Number>
Cell entry(const std::vector<Number>& values, std::size_t k) {
  return k < values.size() ? Cell(values[k]) : Cell();
}

/// One line of CSV, with its end.
std::string csv_line(std::span<const Cell> cells);

class TidyTable {
 public:
  using Sink = std::function<void(std::string_view line)>;

  explicit TidyTable(Sink sink) : sink_(std::move(sink)) {}

  void row(std::span<const Cell> cells);
  void row(std::initializer_list<Cell> cells) { row(std::span(cells.begin(), cells.size())); }

 private:
  Sink sink_;
  std::string line_;
};

/// The tables of one result.
class TidyTables {
 public:
  /// Gets a table's file name and header line, and returns where its rows go.
  using Opener = std::function<TidyTable::Sink(const std::string& file, const std::string& header)>;

  explicit TidyTables(Opener open) : open_(std::move(open)) {}

  /// The table NAME.csv, which is opened on first use.
  TidyTable& table(const std::string& name, const std::vector<std::string>& columns);

 private:
  Opener open_;
  std::map<std::string, TidyTable> tables_;
};

}  // namespace tallywalk
