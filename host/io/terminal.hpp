// Tables and plots in plain text, for summaries.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "host/io/tidy_tables.hpp"
#include "tallywalk/outcome.hpp"

namespace tallywalk {

/// Lays out right-aligned columns. The first row is the header. Control characters are shown as
/// blanks.
std::string text_table(const std::vector<std::vector<std::string>>& rows);

/// At most `most` evenly spread indices below `count`, with the first and the last.
std::vector<std::size_t> evenly_picked(std::size_t count, std::size_t most);

/// Draws a bar for each of the `values`, scaled to the largest.
std::vector<std::string> bars(const std::vector<double>& values);

/// A number with `digits` significant digits, or "-" for NaN.
std::string figure(double value, int digits = 6);

/// A computed probability, or "<" and its `error_bound` if it is too small to have a right digit.
/// It gets no digit beyond that bound.
std::string probability_figure(double p, double error_bound, int digits = 6);

/// A cell as people read it.
std::string shown(const Cell& cell, int digits = 6);

/// A count with separators, as in 1,000,000.
std::string grouped(std::uint64_t count);

/// A small table that is filled column by column, and is then laid out as text or added to the
/// tidy tables. A column's `title` heads it in the text, and its `name` in the tidy table. It
/// appears in the tidy table only if it has a name.
class Columns {
 public:
  /// The table has a row for each of the `picked` indices, which the cells' functions receive.
  explicit Columns(std::vector<std::size_t> picked)
      : picked_(std::move(picked)), rows_(picked_.size() + 1), cells_(picked_.size()) {}

  template <class TextOf>
  void add(const std::string& title, TextOf text_of) {
    rows_[0].push_back(title);
    for (std::size_t row = 0; row < picked_.size(); ++row) {
      rows_[row + 1].push_back(text_of(picked_[row]));
    }
  }
  /// Adds a column of both forms. The text shows real numbers with `digits` significant digits.
  template <class CellOf>
  void add(const std::string& title, const std::string& name, CellOf cell_of, int digits = 6) {
    add(title, [&](std::size_t k) { return shown(cell_of(k), digits); });
    add_tidy(name, cell_of);
  }
  /// Adds a column that the text leaves out, or shows in a form of its own.
  template <class CellOf>
  void add_tidy(const std::string& name, CellOf cell_of) {
    names_.push_back(name);
    for (std::size_t row = 0; row < picked_.size(); ++row) {
      cells_[row].emplace_back(cell_of(picked_[row]));
    }
  }
  void add_figures(const std::string& title, const std::vector<double>& values, int digits) {
    add(title, [&](std::size_t k) { return figure(values[k], digits); });
  }

  std::string text() const { return text_table(rows_); }
  /// Adds the named columns to `tables` as the table `name`, unless there are no rows.
  void add_to(TidyTables& tables, const std::string& name) const;

 private:
  std::vector<std::size_t> picked_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::string> names_;
  std::vector<std::vector<Cell>> cells_;
};

Columns columns_of(const ResultTable& table);

/// Each of these gives one line of a summary.
std::string describe(const Verdict& verdict);
std::string describe(const Convergence& convergence);
std::string describe(const RunInfo& run, const std::string& unit_of_work);

}  // namespace tallywalk
