#include "host/kinds/finite_chain/input/matrix_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "host/io/labels.hpp"
#include "host/io/text_file.hpp"
#include "host/kinds/finite_chain/model/stochastic_matrix.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

/// Printed tables leave zeros out, or put a dash for them.
bool is_blank(std::string_view cell) {
  return cell.empty() || cell == "-" || cell == "\u2013" || cell == "\u2014";
}

/// A `MatrixLayout` finds the rows of numbers at the bottom of a table, and the labels around them.
class MatrixLayout {
 public:
  explicit MatrixLayout(const Table& table) : table_(table), end_(table.rows()) {
    while (end_ > 0 && !is_numeric(end_ - 1)) {
      --end_;
    }
    if (end_ == 0) {
      table.number(table.rows() - 1, table.width(table.rows() - 1) - 1);
      table.fail(table.rows() - 1, "the file holds no matrix", "write one row of numbers a line");
    }
    // A title with a number in it, as in "Year,2020", lies above a full square.
    for (top_ = end_; top_ > 0 && is_numeric(top_ - 1); --top_) {
      if (is_named(top_ - 1) && end_ - top_ >= width_ && width_ > 1) {
        break;
      }
      width_ = std::max(width_, table.width(top_ - 1));
    }
    find_label_cells();
  }

  std::size_t size() const { return end_ - top_; }
  std::size_t row(std::size_t i) const { return top_ + i; }
  std::size_t column(std::size_t j) const { return left_ + j; }

  std::vector<std::string> row_labels() const {
    std::vector<std::string> labels;
    for (std::size_t i = 0; i < size() && left_ == 1; ++i) {
      labels.emplace_back(table_.cell(row(i), 0));
    }
    return labels;
  }

  /// Returns the row above the numbers, if it has a cell for each column. pandas puts the name of
  /// the index in a row of its own between the two.
  std::vector<std::string> column_labels() const {
    const std::size_t above = top_ > 1 && left_ == 1 && table_.width(top_ - 1) == 1 ? 2 : 1;
    const std::size_t width = top_ >= above ? table_.width(top_ - above) : 0;
    if (width != size() && width != size() + left_) {
      return {};
    }
    std::vector<std::string> labels;
    for (std::size_t j = width - size(); j < width; ++j) {
      labels.emplace_back(table_.cell(top_ - above, j));
    }
    return std::ranges::count(labels, "") == 0 ? labels : std::vector<std::string>();
  }

 private:
  /// Long rows are judged by their start. A slip further on is reported when the cell is read.
  bool is_numeric(std::size_t row) const {
    for (std::size_t column = 1; column < std::min<std::size_t>(table_.width(row), 8); ++column) {
      if (!is_blank(table_.cell(row, column)) && !table_.value(row, column)) {
        return false;
      }
    }
    return table_.has_number(row);
  }

  bool is_named(std::size_t row) const {
    return !is_blank(table_.cell(row, 0)) && !table_.value(row, 0);
  }

  /// Returns whether `count` cells in a line are all different, and do not add up as probabilities
  /// do.
  bool are_labels(std::size_t count, std::size_t row, std::size_t column, bool across) const {
    std::set<double> seen;
    for (std::size_t k = 0; k < count; ++k) {
      const auto value = across ? table_.value(row, column + k) : table_.value(row + k, column);
      if (!value || (!across && *value != std::floor(*value)) || !seen.insert(*value).second) {
        return false;
      }
    }
    const double sum = std::reduce(seen.begin(), seen.end());
    return (std::abs(sum - 1) > 0.02 && std::abs(sum - 100) > 2) || seen == std::set{0.0, 1.0};
  }

  /// Returns whether the top row names the same states as the first column below it, after a corner
  /// that is empty, text or left out.
  bool top_row_repeats_first_column() const {
    const std::size_t count = size() - 1;
    const std::size_t first = table_.width(top_) - count;
    if (count == 0 || width_ != size() || first > 1 || (first == 1 && table_.value(top_, 0))) {
      return false;
    }
    std::multiset<std::string_view> across;
    std::multiset<std::string_view> down;
    for (std::size_t k = 0; k < count; ++k) {
      across.insert(table_.cell(top_, first + k));
      down.insert(table_.cell(top_ + 1 + k, 0));
    }
    return (across == down || is_named(top_)) && are_labels(count, top_, first, true);
  }

  void find_label_cells() {
    const bool has_corner = top_ > 0 && table_.width(top_ - 1) == width_ && size() + 1 == width_;
    if (top_row_repeats_first_column()) {
      left_ = 1;
      ++top_;
    } else if (is_named(end_ - 1) || (has_corner && table_.cell(top_ - 1, 0).empty()) ||
               (size() + 1 == width_ && size() > 1 && are_labels(size(), top_, 0, false))) {
      left_ = 1;
    }
    const std::size_t columns = width_ - left_;
    if (size() == columns + 1 && table_.width(top_) >= columns &&
        are_labels(columns, top_, table_.width(top_) - columns, true)) {
      ++top_;
    }
    if (size() != columns) {
      refuse_shape(columns);
    }
  }

  [[noreturn]] void refuse_shape(std::size_t columns) const {
    // A slip in one cell cuts the block of numbers short.
    for (const std::size_t row : {top_ - 1, end_}) {
      if (size() < columns && row < table_.rows() && table_.has_number(row)) {
        for (std::size_t column = 1; column < table_.width(row); ++column) {
          if (!is_blank(table_.cell(row, column))) {
            table_.number(row, column);
          }
        }
      }
    }
    table_.fail(top_, fmt::format("the matrix has {} rows and {} columns", size(), columns),
                "it needs one of each for every state, and no totals; numbers with decimal commas "
                "need semicolons or tabs between them");
  }

  const Table& table_;
  std::size_t end_;
  std::size_t top_ = 0;
  std::size_t left_ = 0;
  std::size_t width_ = 0;
};

/// Returns the state of each row, as an index into the header's labels.
std::vector<std::uint32_t> row_order(const Table& table, const MatrixLayout& layout,
                                     const std::vector<std::string>& header) {
  const std::vector<std::string> row_labels = layout.row_labels();
  if (header.empty() || row_labels.empty()) {
    std::vector<std::uint32_t> unchanged(layout.size());
    std::iota(unchanged.begin(), unchanged.end(), 0);
    return unchanged;
  }
  try {
    return match_labels(row_labels, header, "matrix");
  } catch (const InputError& error) {
    const auto matches = find_labels(row_labels, header);
    const auto unmatched = std::ranges::find_if(matches, [](const auto& match) { return !match; });
    table.fail(layout.row(unmatched - matches.begin()), error.message(), error.hint());
  }
}

}  // namespace

TransitionMatrix matrix_in_table(const Table& table) {
  const MatrixLayout layout(table);
  TransitionMatrix matrix{.size = layout.size(), .labels = layout.column_labels()};
  const std::vector<std::uint32_t> order = row_order(table, layout, matrix.labels);
  if (matrix.labels.empty()) {
    matrix.labels = layout.row_labels();
  }
  matrix.entries.reserve(std::min(matrix.size * matrix.size, max_matrix_entries));
  for (std::size_t i = 0; i < matrix.size; ++i) {
    const std::size_t row = layout.row(i);
    for (std::uint32_t j = 0; layout.column(j) < table.width(row); ++j) {
      const std::string_view cell = table.cell(row, layout.column(j));
      const double value = is_blank(cell) ? 0 : table.number(row, layout.column(j));
      if (value == 0) {
        continue;
      }
      matrix.entries.push_back({order[i], j, value});
      // Past the digits of a double, there is no rounding left to allow for.
      if (matrix.digits.significant < 15 && cell.find('/') == std::string_view::npos) {
        count_digits(cell, matrix.digits);
      }
    }
  }
  return matrix;
}

TransitionMatrix read_matrix(const std::filesystem::path& path) {
  const FloatingPointScope scope;
  std::string text = read_text_file(path, max_table_bytes);
  if (path.extension() == ".mtx" || text.starts_with("%%")) {
    return parse_matrix_market(text, path);
  }
  const Table table(text, path);
  std::string().swap(text);
  return matrix_in_table(table);
}

}  // namespace tallywalk
