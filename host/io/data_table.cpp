#include "host/io/data_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <ranges>
#include <set>

#include "host/base/wording.hpp"
#include "host/io/dates.hpp"
#include "host/io/labels.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

/// Returns whether a row has a number, or a date in the same column as a row next to it.
bool holds_data(const Table& table, std::size_t row) {
  if (table.has_number(row)) {
    return true;
  }
  const auto has_date = [&](std::size_t other, std::size_t column) {
    return other < table.rows() && is_date(table.cell(other, column));
  };
  return std::ranges::any_of(std::views::iota(0UL, table.width(row)), [&](std::size_t column) {
    return has_date(row, column) && (has_date(row + 1, column) || has_date(row - 1, column));
  });
}

bool has_missing_value(const Table& table, std::size_t row) {
  for (std::size_t column = 0; column < table.width(row); ++column) {
    if (const std::string_view cell = table.cell(row, column);
        !cell.empty() && is_missing_value(cell)) {
      return true;
    }
  }
  return false;
}

/// Returns the first row without data that stands above a row with some. One too narrow for that
/// row is a title, and is taken only if no other follows.
std::size_t find_header(const Table& table) {
  std::optional<std::size_t> narrow;
  const std::size_t full_width = table.width(table.rows() / 2);
  for (std::size_t row = 0; row + 1 < std::min(table.rows(), max_title_rows); ++row) {
    if (holds_data(table, row) || !holds_data(table, row + 1)) {
      continue;
    }
    if (table.width(row) >= std::max(table.width(row + 1), full_width)) {
      // A first row of labels whose numbers are all missing has no data either.
      while (row > 0 && table.width(row - 1) == table.width(row) && has_missing_value(table, row)) {
        --row;
      }
      return row;
    }
    if (!narrow || table.width(row) > table.width(*narrow)) {
      narrow = row;
    }
  }
  if (!narrow) {
    table.fail(0, "the table needs a row of column names, and numbers below it",
               "start it with a header such as time,count");
  }
  return *narrow;
}

/// Returns one past the last row of data. A remark below the table has no numbers, and is narrower,
/// or stands apart and continues no column of dates.
std::size_t find_end(const Table& table, std::size_t header) {
  const auto is_remark = [&](std::size_t row) {
    return !table.has_number(row) &&
           (table.width(row) < table.width(header) ||
            (table.line(row) > table.line(row - 1) + 1 && !holds_data(table, row)));
  };
  std::size_t end = table.rows();
  while (end > header + 2 && is_remark(end - 1)) {
    --end;
  }
  return end;
}

/// R's write.table gives the column of row names no header cell.
bool has_row_names(const Table& table, std::size_t header, std::size_t end) {
  for (std::size_t row = header + 1; row < end; ++row) {
    if (table.width(row) != table.width(header) + 1) {
      return false;
    }
  }
  return table.separator() != ',';
}

/// Returns whether a row reads like "(years), [1], -".
bool holds_units(const Table& table, std::size_t row) {
  return std::ranges::all_of(std::views::iota(0UL, table.width(row)), [&](std::size_t column) {
    const std::string_view cell = table.cell(row, column);
    return cell.empty() || cell == "-" || cell.starts_with('(') || cell.starts_with('[');
  });
}

/// Returns whether a label names totals: "Total", "North total", or in the last row also "All".
bool names_totals(std::string_view cell, bool is_last_row) {
  if (cell.empty() || cell[0] <= '9') {
    return false;
  }
  static const std::set<std::string, std::less<>> in_any_row = {"total", "totals", "subtotal"};
  static const std::set<std::string, std::less<>> in_last_row = {
      "all", "average", "gesamt", "mean", "overall", "somme", "sum", "summe", "totaal", "totale"};
  const std::string label = lower_case(cell.substr(0, cell.find(':')));
  const std::string first_word = label.substr(0, label.find(' '));
  return in_any_row.contains(label) || in_any_row.contains(label.substr(label.rfind(' ') + 1)) ||
         (is_last_row && (in_last_row.contains(label) || in_any_row.contains(first_word)));
}

/// Returns whether each number in the last row is the sum of its column, and the row lacks a label
/// or number that the row above it has.
bool last_row_adds_up(const Table& table, std::size_t begin, std::size_t last) {
  bool differs_in_form = false;
  for (std::size_t column = 0; column < table.width(last); ++column) {
    const auto total = table.value(last, column);
    differs_in_form |= !total && !table.cell(last - 1, column).empty() &&
                       (table.cell(last, column).empty() || table.value(last - 1, column));
  }
  for (std::size_t column = 0; column < table.width(last) && differs_in_form; ++column) {
    const auto total = table.value(last, column);
    double sum = 0;
    for (std::size_t row = begin; row < last && total; ++row) {
      sum += table.value(row, column).value_or(0);
    }
    if (total && !(std::abs(sum - *total) < 1e-9 * std::abs(*total))) {
      return false;
    }
  }
  return differs_in_form && table.has_number(last);
}

/// A row of totals would pass for one more observation. A label that the next or the previous row
/// repeats is the name of a series.
void refuse_totals(const Table& table, std::size_t begin, std::size_t end) {
  const auto has_totals_label = [&](std::size_t row, std::size_t column) {
    const std::string_view label = table.cell(row, column);
    return names_totals(label, row + 1 == end) && label != table.cell(row - 1, column) &&
           (row + 1 == end || label != table.cell(row + 1, column));
  };
  for (std::size_t row = begin; row < end; ++row) {
    std::size_t first_filled = 0;
    while (table.cell(row, first_filled).empty()) {
      ++first_filled;
    }
    if (has_totals_label(row, first_filled) ||
        (row + 1 == end && row >= begin + 2 && last_row_adds_up(table, begin, row))) {
      table.fail(row, "the row holds totals", "remove it, or give it another label if it is data");
    }
  }
}

std::vector<std::string> column_names(const Table& table, std::size_t header) {
  header -= header > 0 && holds_units(table, header) ? 1 : 0;
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (std::size_t column = 0; column < table.width(header); ++column) {
    const std::string_view name = table.cell(header, column);
    if (!name.empty() && !seen.insert(name).second) {
      table.fail(header, fmt::format("two columns are named {}", shortened(name)), "rename one");
    }
    names.emplace_back(name);
  }
  return names;
}

/// Text to the right of the named columns is a remark, but a number there means a shifted row.
void check_widths(const Table& table, std::size_t header, std::size_t end, std::size_t width) {
  for (std::size_t row = header + 1; row < end; ++row) {
    if (table.has_number(row, width)) {
      table.fail(row,
                 fmt::format("the row has {} cells, and the header on line {} has {}",
                             table.width(row), table.line(header), table.width(header)),
                 "name every column; a number with a decimal comma needs quotes, or semicolons "
                 "between the columns");
    }
  }
  if ((end - header) * width > max_table_cells) {
    table.fail(header, fmt::format("the table has over {} cells", max_table_cells), "");
  }
}

}  // namespace

DataRows find_data_rows(const Table& table) {
  const std::size_t header = find_header(table);
  return {header, find_end(table, header)};
}

DataTable named_columns(Table source, DataRows rows) {
  const auto shared = std::make_shared<const Table>(std::move(source));
  const Table& table = *shared;
  const std::size_t first = rows.header + 1;
  const std::size_t skipped = has_row_names(table, rows.header, rows.end) ? 1 : 0;
  const std::vector<std::string> names = column_names(table, rows.header);
  check_widths(table, rows.header, rows.end, skipped + names.size());

  DataTable data{.file = table.file()};
  std::vector<std::size_t> columns_in_file;
  for (std::size_t column = 0; column < names.size(); ++column) {
    // A column without a name holds row numbers, as pandas writes them, or nothing.
    if (!names[column].empty()) {
      data.names.push_back(names[column]);
      data.columns.emplace_back(rows.end - first);
      columns_in_file.push_back(skipped + column);
    }
  }
  data.lines.reserve(rows.end - first);
  for (std::size_t row = first; row < rows.end; ++row) {
    data.lines.push_back(table.line(row));
    for (std::size_t k = 0; k < columns_in_file.size(); ++k) {
      data.columns[k][row - first] = looks_like_date(table.cell(row, columns_in_file[k]))
                                         ? NAN
                                         : table.value(row, columns_in_file[k]).value_or(NAN);
    }
  }
  data.written = [shared, first, columns_in_file](std::size_t column, std::size_t row) {
    return std::string(shared->cell(first + row, columns_in_file.at(column)));
  };
  return data;
}

DataTable data_table(Table source) {
  const DataRows rows = find_data_rows(source);
  refuse_totals(source, rows.header + 1, rows.end);
  DataTable data = named_columns(std::move(source), rows);
  for (std::size_t k = 0; k < data.columns.size(); ++k) {
    const bool has_text =
        std::ranges::any_of(data.columns[k], [](double x) { return std::isnan(x); });
    std::vector<std::string>& texts = data.texts.emplace_back();
    for (std::size_t row = 0; row < data.rows() && has_text; ++row) {
      texts.push_back(data.written(k, row));
    }
  }
  return data;
}

DataTable read_data_table(const std::filesystem::path& path) {
  const FloatingPointScope scope;
  return data_table(Table::read(path));
}

}  // namespace tallywalk
