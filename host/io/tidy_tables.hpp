// The CSV tables of a result: one observation a row, one variable a column.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "host/io/output_file.hpp"

namespace tallywalk {

/// Nothing and NaN are written as empty cells. Text never becomes a spreadsheet formula.
using Cell = std::variant<std::monostate, double, std::int64_t, std::uint64_t, std::string>;

/// Entry k of a list, or nothing past its end.
template <class Number>
Cell entry(const std::vector<Number>& values, std::size_t k) {
  return k < values.size() ? Cell(values[k]) : Cell();
}

class TidyTable {
 public:
  TidyTable(const std::filesystem::path& path, const std::vector<std::string>& columns);

  void row(std::span<const Cell> cells);
  void row(std::initializer_list<Cell> cells) { row(std::span(cells.begin(), cells.size())); }
  void commit() { file_.commit(); }

 private:
  OutputFile file_;
  std::string line_;
};

/// The tables of one folder. None appears there before `commit`.
class TidyTables {
 public:
  explicit TidyTables(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The table NAME.csv, which is begun with its header on first use.
  TidyTable& table(const std::string& name, const std::vector<std::string>& columns);
  void commit();

 private:
  std::filesystem::path folder_;
  std::map<std::string, TidyTable> tables_;
};

}  // namespace tallywalk
