// The tables of a result: one observation a row, one variable a column. A kind of study produces
// their rows once, and the opener decides whether they become CSV, HTML or a data frame.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace tallywalk {

/// A missing value is `std::monostate` or NaN.
using Cell = std::variant<std::monostate, double, std::int64_t, std::uint64_t, std::string>;

/// Entry k of a list, or a missing value past its end.
template <class Number>
Cell entry(const std::vector<Number>& values, std::size_t k) {
  return k < values.size() ? Cell(values[k]) : Cell();
}

class TidyTable {
 public:
  /// Receives each row. An empty sink discards the table.
  using Sink = std::function<void(std::span<const Cell> row)>;

  explicit TidyTable(Sink sink) : sink_(std::move(sink)) {}

  bool is_wanted() const { return static_cast<bool>(sink_); }
  void row(std::span<const Cell> cells) const {
    if (sink_) {
      sink_(cells);
    }
  }
  void row(std::initializer_list<Cell> cells) const { row(std::span(cells.begin(), cells.size())); }

 private:
  Sink sink_;
};

/// The tables of one result.
class TidyTables {
 public:
  /// Gets a table's name and its distinct column names, and returns where its rows go.
  using Opener = std::function<TidyTable::Sink(const std::string& name,
                                               const std::vector<std::string>& columns)>;

  explicit TidyTables(Opener open) : open_(std::move(open)) {}

  /// The table of this name, which is opened on first use.
  TidyTable& table(const std::string& name, const std::vector<std::string>& columns);

 private:
  Opener open_;
  std::map<std::string, TidyTable> tables_;
};

/// Renames each name that repeats an earlier one to NAME_2, or the first of NAME_3, ... that is
/// free.
std::vector<std::string> made_distinct(std::vector<std::string> names);

}  // namespace tallywalk
