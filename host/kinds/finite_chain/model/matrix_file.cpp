#include "host/kinds/finite_chain/model/matrix_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "host/io/text_file.hpp"
#include "host/kinds/finite_chain/model/stochastic_matrix.hpp"

namespace tallywalk {
namespace {

/// Printed tables leave zeros out, or put a dash for them.
bool is_blank(std::string_view cell) {
  return cell.empty() || cell == "-" || cell == "\u2013" || cell == "\u2014";
}

/// The rows of numbers at the bottom of a table, and which of their cells are labels.
class Layout {
 public:
  explicit Layout(const Table& table) : table_(table), end_(table.rows()) {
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
    find_labels();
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

  /// The row above the numbers, if it has a cell for each column.
  std::vector<std::string> column_labels() const {
    const std::size_t width = top_ > 0 ? table_.width(top_ - 1) : 0;
    if (width != size() && width != size() + left_) {
      return {};
    }
    std::vector<std::string> labels;
    for (std::size_t j = width - size(); j < width; ++j) {
      labels.emplace_back(table_.cell(top_ - 1, j));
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

  /// Whether `count` cells in a line are all different, and do not add up as probabilities do.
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

  /// Whether the top row names the same states as the first column below it, after a corner that is
  /// empty, text or left out.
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

  void find_labels() {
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

/// Where each row goes, if the rows name the header's states in another order.
std::vector<std::uint32_t> row_places(const Table& table, const Layout& layout,
                                      const std::vector<std::string>& header) {
  std::map<std::string, std::uint32_t> named;
  for (const std::string& label : header) {
    named.emplace(label, named.size());
  }
  std::vector<std::uint32_t> in_order(layout.size());
  std::iota(in_order.begin(), in_order.end(), 0);
  std::vector<std::uint32_t> places;
  for (const std::string& label : layout.row_labels()) {
    if (const auto entry = named.extract(label)) {
      places.push_back(entry.mapped());
    }
  }
  if (places.size() == layout.size()) {
    return places;
  }
  for (std::size_t i = 0; i < layout.size() && !places.empty(); ++i) {
    const std::string_view label = table.cell(layout.row(i), 0);
    if (label != header[i] && std::ranges::count(header, label) > 0) {
      table.fail(layout.row(i),
                 fmt::format("the row {} stands where the header has {}", label, header[i]),
                 "give the rows and the columns the same labels");
    }
  }
  return in_order;
}

}  // namespace

TransitionMatrix matrix_in_table(const Table& table) {
  const Layout layout(table);
  TransitionMatrix matrix{.size = layout.size(), .labels = layout.column_labels()};
  const std::vector<std::uint32_t> places = row_places(table, layout, matrix.labels);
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
      matrix.entries.push_back({places[i], j, value});
      // Past the digits of a double, there is no rounding left to allow for.
      if (matrix.digits.significant < 15 && cell.find('/') == std::string_view::npos) {
        count_digits(cell, matrix.digits);
      }
    }
  }
  return matrix;
}

TransitionMatrix read_matrix(const std::filesystem::path& path) {
  std::string text = read_text_file(path, max_table_bytes);
  if (path.extension() == ".mtx" || text.starts_with("%%")) {
    return parse_matrix_market(text, path);
  }
  const Table table(text, path);
  std::string().swap(text);
  return matrix_in_table(table);
}

}  // namespace tallywalk
