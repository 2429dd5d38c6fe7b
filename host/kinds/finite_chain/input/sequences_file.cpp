// Reads a file of observed states. It may hold no number, so its header is found by name.
#include <algorithm>
#include <ranges>

#include "host/io/data_table.hpp"
#include "host/io/labels.hpp"
#include "host/io/text_file.hpp"
#include "tallywalk/finite_chain.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

bool has_cell(const Table& table, std::size_t row, std::string_view name) {
  return std::ranges::any_of(std::views::iota(0UL, table.width(row)), [&](std::size_t column) {
    return lower_case(table.cell(row, column)) == name;
  });
}

/// Returns the widest of the first rows that has a cell "state", or the first of equally wide ones.
std::optional<std::size_t> find_state_header(const Table& table) {
  std::optional<std::size_t> header;
  for (std::size_t row = 0; row < std::min(table.rows(), max_title_rows); ++row) {
    if (has_cell(table, row, "state") && (!header || table.width(row) > table.width(*header))) {
      header = row;
    }
  }
  return header;
}

/// Returns the separator that gives the widest header. Spaces count only if no other gives one.
char choose_sequences_separator(std::string_view text, const std::string& file) {
  const std::size_t first_mention = lower_case(text.substr(0, 1 << 20)).find("state");
  // The sample has no quotes, so that it cannot end inside a pair of them.
  std::string sample(text.substr(0, std::min(first_mention, text.size()) + 4096));
  std::erase(sample, '"');
  char best = 0;
  std::size_t widest = 0;
  for (const char separator : {',', ';', '\t', ' '}) {
    if (first_mention == std::string::npos || (separator == ' ' && best != 0)) {
      break;
    }
    const Table table(sample, file, separator);
    if (const auto header = find_state_header(table); header && table.width(*header) > widest) {
      widest = table.width(*header);
      best = separator;
    }
  }
  if (best == 0) {
    fail_in_file(file, 0, "there is no column called state",
                 "start the file with a header such as series,time,state");
  }
  return best;
}

/// Without times or series, an empty line could be a missing state or mere layout. Layout is
/// regular.
void refuse_stray_empty_lines(const Table& table, DataRows rows) {
  const auto spacing = [&](std::size_t row) { return table.line(row) - table.line(row - 1); };
  for (std::size_t row = rows.header + 3; row < rows.end; ++row) {
    if (spacing(row) != spacing(row - 1)) {
      table.fail(spacing(row) > spacing(row - 1) ? row : row - 1,
                 "the line above is empty, which could stand for a missing state",
                 "write NA for a missing state, and remove other empty lines and remarks");
    }
  }
}

}  // namespace

DataTable read_sequences(const std::filesystem::path& path) {
  const FloatingPointScope scope;
  const std::string text = read_text_file(path, max_table_bytes);
  Table table(text, path, choose_sequences_separator(text, path));
  const std::optional<std::size_t> header = find_state_header(table);
  if (!header) {
    table.fail(0, "there is no column called state", "check the quotes in the header");
  }
  DataRows rows{*header, table.rows()};
  // A remark below the table fills only its first cell.
  const bool starts_with_state = lower_case(table.cell(rows.header, 0)) == "state";
  while (!starts_with_state && table.width(rows.end - 1) == 1) {
    --rows.end;
  }
  if (!has_cell(table, rows.header, "series") && !has_cell(table, rows.header, "time")) {
    refuse_stray_empty_lines(table, rows);
  }
  return named_columns(std::move(table), rows);
}

}  // namespace tallywalk
