#include "host/io/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "host/base/wording.hpp"
#include "host/io/dates.hpp"
#include "host/io/split_csv.hpp"
#include "host/io/text_file.hpp"

namespace tallywalk {
namespace {

std::string_view without_hash(std::string_view cell) {
  return cell.substr(std::min(cell.find_first_not_of("# "), cell.size()));
}

/// A `Splitter` collects the cells and rows that `split_csv` reports.
class Splitter {
 public:
  Splitter(const std::string& file, char separator) : file_(file), separator_(separator) {}

  /// Returns false if the text ends inside quotes.
  bool split(std::string_view text) {
    cells.text.reserve(text.size());
    return split_csv(
        text, {.separator = separator_, .trims = true},
        [this](std::string_view cell) { add_cell(cell); }, [this] { end_row(); });
  }

  std::size_t line() const { return line_; }

  Table::Cells cells;

 private:
  static constexpr std::size_t max_cell_bytes = std::size_t{1} << 20;

  void add_cell(std::string_view cell) {
    if (cell.size() > max_cell_bytes) {
      fail_in_file(file_, line_, "a cell is over a megabyte long", "look for an unclosed quote");
    }
    if (separator_ == ' ' && cell.empty()) {
      return;
    }
    if (cells.size() == first_ && !comment_ && (cell == "#" || cell.starts_with("# "))) {
      comment_ = true;
      // NumPy writes its header as a comment, so comments above the table count as rows.
      if (!below_comments_) {
        add_cell(without_hash(cell));
        return;
      }
    }
    if (cells.size() == max_table_cells) {
      fail_in_file(file_, line_, fmt::format("the table has over {} cells", max_table_cells), "");
    }
    cells.text.append(cell);
    cells.bounds.push_back(cells.text.size());
  }

  void end_row() {
    std::size_t end = cells.size();
    const std::size_t begin = cells.bounds[first_];
    // A search passes over text many times faster than a count does.
    const std::size_t first_break = std::min(cells.text.find('\n', begin), cells.text.size());
    const std::size_t quoted_lines =
        std::ranges::count(std::string_view(cells.text).substr(first_break), '\n');
    while (end > first_ && cells.at(end - 1).empty()) {
      --end;
    }
    if (end > first_) {
      cells.rows.push_back(
          {first_, static_cast<std::uint32_t>(end - first_), line_, comment_ && below_comments_});
      below_comments_ |= !comment_;
    }
    cells.bounds.resize(end + 1);
    cells.text.resize(cells.bounds.back());
    first_ = end;
    comment_ = false;
    line_ += quoted_lines + 1;
  }

  const std::string& file_;
  char separator_;
  /// These are the first cell and the line of the row being read.
  std::uint32_t first_ = 0;
  std::uint32_t line_ = 1;
  bool comment_ = false;
  bool below_comments_ = false;
};

/// Returns whether a row is a comment on its face: it has one cell, or its first cell is only "#".
bool is_remark(const Table::Cells& cells, const Table::Cells::Row& row) {
  return row.starts_with_hash && (row.width == 1 || cells.at(row.first) == "#");
}

/// Chooses by the lines that lead up to the last digit, which are data in a file of any length.
char choose_separator(std::string_view text, const std::string& file) {
  constexpr std::size_t sample_bytes = 8192;
  text = text.substr(0, text.find_first_of("\r\n", text.find_last_of("0123456789")));
  if (text.size() > sample_bytes) {
    text.remove_prefix(text.size() - sample_bytes);
    text.remove_prefix(text.find('\n') + 1);
  }
  char best = ',';
  std::size_t most = 0;
  for (const char separator : {'\t', ';', ',', ' '}) {
    Splitter splitter(file, separator);
    splitter.split(text);
    std::size_t numbers = 0;
    for (const Table::Cells::Row& row : splitter.cells.rows) {
      for (std::size_t k = 0; k < row.width && !is_remark(splitter.cells, row); ++k) {
        const std::string_view cell = splitter.cells.at(row.first + k);
        numbers += parse_number(cell, '.') || parse_number(cell, ',') || is_date(cell) ? 1 : 0;
      }
    }
    if (numbers > most) {
      most = numbers;
      best = separator;
    }
  }
  return best;
}

}  // namespace

Table::Table(std::string_view text, const std::string& file)
    : Table(text, file, choose_separator(text, file)) {}

Table::Table(std::string_view text, std::string file, char separator)
    : file_(std::move(file)), separator_(separator) {
  Splitter splitter(file_, separator_);
  if (!splitter.split(text)) {
    fail_in_file(file_, splitter.line(), "a quote opens here and is never closed",
                 "close it, or remove it");
  }
  cells_ = std::move(splitter.cells);
  remove_comments();
  if (rows() == 0) {
    fail_in_file(file_, 0, "the file is empty", "");
  }
  while (std::ranges::all_of(
      cells_.rows, [&](const Cells::Row& row) { return cells_.at(row.first + margin_).empty(); })) {
    ++margin_;
  }
  choose_decimal_mark();
}

Table Table::read(const std::filesystem::path& path) {
  return {read_text_file(path, max_table_bytes), path};
}

// A row that starts with "# " and has the shape of data is either a row that was commented out, or
// one with a label such as "# 2". The first cells of the other rows tell which.
void Table::remove_comments() {
  using Row = Cells::Row;
  const auto has_numbers = [&](const Row& row) {
    return std::ranges::any_of(std::views::iota(row.first + 1, row.first + row.width), [&](auto k) {
      return parse_number(cells_.at(k), '.') || parse_number(cells_.at(k), ',');
    });
  };
  std::erase_if(cells_.rows, [&](const Row& row) { return is_remark(cells_, row); });
  if (std::ranges::none_of(cells_.rows, &Row::starts_with_hash)) {
    return;
  }
  const bool is_all_text = std::ranges::none_of(cells_.rows, has_numbers);
  std::unordered_set<std::string_view> first_cells;
  std::size_t numbered_rows = 0;
  std::optional<std::uint32_t> least_width;
  for (const Row& row : cells_.rows) {
    if (const std::string_view first = cells_.at(row.first);
        !row.starts_with_hash &&
        (has_numbers(row) || parse_number(first) || (is_all_text && row.width > 1))) {
      first_cells.insert(first);
      numbered_rows += parse_number(first, '.') || parse_number(first, ',') ? 1 : 0;
      least_width = std::min(row.width, least_width.value_or(row.width));
    }
  }
  // Numbers that label groups of rows repeat, and times or other measurements mostly do not.
  const bool holds_measurements = numbered_rows > 0 && 2 * first_cells.size() > numbered_rows;
  std::erase_if(cells_.rows, [&](const Row& row) {
    const std::string_view label = without_hash(cells_.at(row.first));
    if (!row.starts_with_hash || row.width < least_width || !(is_all_text || has_numbers(row)) ||
        holds_measurements || first_cells.contains(label)) {
      return row.starts_with_hash;
    }
    if (numbered_rows > 0 || label.find_first_not_of("0123456789") != std::string_view::npos) {
      fail_in_file(
          file_, row.line,
          fmt::format("the row \"{}\" could be a comment or data", shortened(cells_.at(row.first))),
          "delete the row if it is a comment, and the # if it is data");
    }
    return false;
  });
}

// The first cell with a comma that is a number under only one mark settles it. Failing that, a cell
// such as 0.5 shows that the mark is a point. Semicolons are the separator of the countries where a
// point groups thousands, so there even 1.234 needs such a cell.
void Table::choose_decimal_mark() {
  if (separator_ != ';' && cells_.text.find(',') == std::string::npos) {
    return;
  }
  bool has_points = false;
  mark_in_doubt_ = separator_ == ';';
  for (const Cells::Row& row : cells_.rows) {
    for (std::size_t index = row.first; index < row.first + row.width; ++index) {
      const std::string_view cell = cells_.at(index);
      if (cell.find(',') != std::string_view::npos) {
        const bool with_comma = parse_number(cell, ',').has_value();
        if (with_comma != parse_number(cell, '.').has_value()) {
          decimal_mark_ = with_comma ? ',' : '.';
          mark_in_doubt_ = false;
          return;
        }
        mark_in_doubt_ |= with_comma;
      } else if (!has_points && cell.find('.') != std::string_view::npos) {
        const auto value = parse_number(cell, '.');
        has_points = value && value == parse_number(cell, ',');
      }
    }
  }
  mark_in_doubt_ &= !has_points;
}

void Table::refuse_if_ambiguous(std::size_t row, std::string_view text, double value) const {
  if (text.find_first_of(separator_ == ';' ? ",." : ",") != std::string_view::npos) {
    fail(row,
         fmt::format("\"{}\" could mean {} or {}", text, value,
                     parse_number(text, ',').value_or(value)),
         "save the numbers without thousands separators; if this is a decimal, give it one more "
         "digit");
  }
}

double Table::number(std::size_t row, std::size_t column) const {
  const auto found = value(row, column);
  if (!found) {
    fail(row,
         fmt::format("cell {} is \"{}\", which is not a number", column + 1,
                     shortened(cell(row, column))),
         "write numbers like 0.25, 25% or 1/4, with one kind of separator between them");
  }
  return *found;
}

bool Table::has_number(std::size_t row, std::size_t from) const {
  for (std::size_t column = from; column < width(row); ++column) {
    if (value(row, column)) {
      return true;
    }
  }
  return false;
}

void Table::fail(std::size_t row, std::string message, std::string hint) const {
  fail_in_file(file_, line(row), std::move(message), std::move(hint));
}

}  // namespace tallywalk
