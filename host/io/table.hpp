// Splits a CSV file, as people save it, into cells. Every table and matrix is read through this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/number.hpp"

namespace tallywalk {

inline constexpr std::size_t max_table_bytes = std::size_t{1} << 30;
inline constexpr std::size_t max_table_cells = std::size_t{1} << 26;

/// A `Table` holds the cells of a file as text. It leaves out empty rows, empty columns on the left
/// and "# comments" below the first row.
class Table {
 public:
  /// `file` names the text in messages. The separator is whichever of tab, semicolon, comma and
  /// spaces gives the most numbers.
  Table(std::string_view text, const std::string& file);
  Table(std::string_view text, std::string file, char separator);
  static Table read(const std::filesystem::path& path);

  const std::string& file() const { return file_; }
  char separator() const { return separator_; }
  std::size_t rows() const { return cells_.rows.size(); }
  std::size_t line(std::size_t row) const { return cells_.rows[row].line; }
  /// Returns the number of cells in a row, up to its last filled one.
  std::size_t width(std::size_t row) const { return cells_.rows[row].width - margin_; }
  /// Returns a cell without its quotes and outer spaces. Cells past the row's width are empty.
  std::string_view cell(std::size_t row, std::size_t column) const {
    return column < width(row) ? cells_.at(cells_.rows[row].first + margin_ + column) : "";
  }

  /// Returns a cell's value, if it is a number. Throws if the table leaves its decimal mark in
  /// doubt.
  std::optional<double> value(std::size_t row, std::size_t column) const {
    const auto found = parse_number(cell(row, column), decimal_mark_);
    if (mark_in_doubt_ && found) {
      refuse_if_ambiguous(row, cell(row, column), *found);
    }
    return found;
  }
  /// Returns a cell's value, and throws if it is no number.
  double number(std::size_t row, std::size_t column) const;
  /// Returns whether any cell of the row, from column `from` on, is a number.
  bool has_number(std::size_t row, std::size_t from = 0) const;
  /// Throws an `InputError` placed at the row's line.
  [[noreturn]] void fail(std::size_t row, std::string message, std::string hint) const;

  /// The cells and rows into which a text has been split.
  struct Cells {
    struct Row {
      std::uint32_t first;
      std::uint32_t width;
      std::uint32_t line;
      /// This is set if the row starts with "# " and is not yet known to be a comment.
      bool starts_with_hash;
    };
    /// All cells are stored end to end. Cell k runs from `bounds[k]` to `bounds[k + 1]`.
    std::string text;
    std::vector<std::uint32_t> bounds = {0};
    std::vector<Row> rows;

    std::size_t size() const { return bounds.size() - 1; }
    std::string_view at(std::size_t index) const {
      return {text.data() + bounds[index], bounds[index + 1] - bounds[index]};
    }
  };

 private:
  void remove_comments();
  void choose_decimal_mark();
  void refuse_if_ambiguous(std::size_t row, std::string_view text, double value) const;

  std::string file_;
  char separator_;
  Cells cells_;
  /// The number of empty columns on the left.
  std::size_t margin_ = 0;
  char decimal_mark_ = '.';
  /// This is set if no cell shows whether 1,234 (or 1.234, between semicolons) groups thousands.
  bool mark_in_doubt_ = false;
};

}  // namespace tallywalk
