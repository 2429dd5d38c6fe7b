#include "host/io/data_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <set>

#include "host/base/wording.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t max_title_rows = 1000;
constexpr std::array totals = {"Total", "total", "TOTAL", "Totals", "Sum", "sum", "SUM"};

/// The first row without numbers that stands above a row with some. One too narrow for that row is
/// a title, and is taken only if no other follows.
std::size_t find_header(const Table& table) {
  std::optional<std::size_t> narrow;
  const std::size_t full_width = table.width(table.rows() / 2);
  for (std::size_t row = 0; row + 1 < std::min(table.rows(), max_title_rows); ++row) {
    if (table.has_number(row) || !table.has_number(row + 1)) {
      continue;
    }
    if (table.width(row) >= std::max(table.width(row + 1), full_width)) {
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

/// One past the last row of data. A remark below the table has no numbers, and is narrower or
/// stands apart.
std::size_t find_end(const Table& table, std::size_t header) {
  std::size_t end = table.rows();
  while (!table.has_number(end - 1) && (table.width(end - 1) < table.width(header) ||
                                        table.line(end - 1) > table.line(end - 2) + 1)) {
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

/// Whether a row reads like "(years), [1], -".
bool holds_units(const Table& table, std::size_t row) {
  return std::ranges::all_of(std::views::iota(0UL, table.width(row)), [&](std::size_t column) {
    const std::string_view cell = table.cell(row, column);
    return cell.empty() || cell == "-" || cell.starts_with('(') || cell.starts_with('[');
  });
}

/// A row of totals would pass for one more observation.
void refuse_totals(const Table& table, std::size_t last) {
  const auto is_total = [&](std::size_t row) {
    const std::string_view cell = table.cell(row, 0);
    return std::ranges::count(totals, cell.substr(0, cell.find(':'))) > 0;
  };
  if (is_total(last) && !is_total(last - 1)) {
    table.fail(last, "the last row holds totals", "remove it, or rename it if it is data");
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

DataTable data_table(const Table& table) {
  const std::size_t header = find_header(table);
  const std::size_t end = find_end(table, header);
  const std::size_t skipped = has_row_names(table, header, end) ? 1 : 0;
  const std::vector<std::string> names = column_names(table, header);
  check_widths(table, header, end, skipped + names.size());
  refuse_totals(table, end - 1);

  DataTable data{.file = table.file()};
  for (std::size_t row = header + 1; row < end; ++row) {
    data.lines.push_back(table.line(row));
  }
  for (std::size_t column = 0; column < names.size(); ++column) {
    // A column without a name holds row numbers, as pandas writes them, or nothing.
    if (names[column].empty()) {
      continue;
    }
    data.names.push_back(names[column]);
    auto& values = data.columns.emplace_back(data.lines.size());
    auto& texts = data.texts.emplace_back();
    bool all_numbers = true;
    for (std::size_t row = 0; row < values.size(); ++row) {
      const auto value = table.value(header + 1 + row, skipped + column);
      values[row] = value.value_or(NAN);
      all_numbers &= value.has_value();
    }
    for (std::size_t row = header + 1; row < end && !all_numbers; ++row) {
      texts.emplace_back(table.cell(row, skipped + column));
    }
  }
  return data;
}

DataTable read_data_table(const std::filesystem::path& path) {
  return data_table(Table::read(path));
}

}  // namespace tallywalk
