// Tables and plots in plain text, for summaries.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tallywalk/outcome.hpp"

namespace tallywalk {

/// Right-aligned columns. The first row is the header. Control characters are shown as blanks.
std::string text_table(const std::vector<std::vector<std::string>>& rows);

/// At most `most` evenly spread indices below `count`, with the first and the last.
std::vector<std::size_t> evenly_picked(std::size_t count, std::size_t most);

/// Bars for `values`, scaled to the largest.
std::vector<std::string> bars(const std::vector<double>& values);

/// `digits` significant digits, or "-" for NaN.
std::string figure(double value, int digits = 6);

/// With separators: 1,000,000.
std::string grouped(std::uint64_t count);

/// A table that is filled column by column.
class Columns {
 public:
  explicit Columns(std::vector<std::size_t> picked)
      : picked_(std::move(picked)), rows_(picked_.size() + 1) {}

  template <class CellOf>
  void add(const std::string& title, CellOf cell_of) {
    rows_[0].push_back(title);
    for (std::size_t row = 0; row < picked_.size(); ++row) {
      rows_[row + 1].push_back(cell_of(picked_[row]));
    }
  }
  void add_figures(const std::string& title, const std::vector<double>& values, int digits) {
    add(title, [&](std::size_t k) { return figure(values[k], digits); });
  }
  std::string text() const { return text_table(rows_); }

 private:
  std::vector<std::size_t> picked_;
  std::vector<std::vector<std::string>> rows_;
};

/// Each is one line.
std::string describe(const Verdict& verdict);
std::string describe(const Convergence& convergence);
std::string describe(const RunInfo& run, const std::string& unit_of_work);

}  // namespace tallywalk
