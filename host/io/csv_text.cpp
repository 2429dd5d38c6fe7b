#include "host/io/csv_text.hpp"

#include <fmt/compile.h>

#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>

#include "host/io/split_csv.hpp"

namespace tallywalk {
namespace {

/// A spreadsheet runs a cell that starts like this, unless an apostrophe comes first. Apostrophes
/// are skipped so that the one that is added can always be told from the text's own.
bool needs_apostrophe(std::string_view text) {
  const std::size_t start = text.find_first_not_of('\'');
  return start != text.npos && text.find_first_of("=+-@\t\r") == start;
}

void append_cell(std::string& /*line*/, std::monostate /*missing*/) {}

template <class Number>
void append_cell(std::string& line, Number number) {
  if (!std::isnan(number)) {
    fmt::format_to(std::back_inserter(line), FMT_COMPILE("{}"), number);
  }
}

void append_cell(std::string& line, std::string text) {
  if (needs_apostrophe(text)) {
    text.insert(text.begin(), '\'');
  }
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) {
    line += text;
    return;
  }
  line += '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

template <class Number>
bool reads_as(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

Cell read_cell(std::string_view text, bool is_text) {
  if (text.empty()) {
    return {};
  }
  if (std::int64_t whole = 0; !is_text && reads_as(text, whole)) {
    return whole;
  }
  if (double real = 0; !is_text && reads_as(text, real)) {
    return real;
  }
  return std::string(text.substr(text[0] == '\'' && needs_apostrophe(text) ? 1 : 0));
}

}  // namespace

void append_csv_line(std::string& text, std::span<const Cell> cells) {
  for (const Cell& cell : cells) {
    std::visit([&](const auto& value) { append_cell(text, value); }, cell);
    text += ',';
  }
  text.back() = '\n';
}

std::string csv_header(const std::vector<std::string>& columns) {
  std::string line;
  append_csv_line(line, std::vector<Cell>(columns.begin(), columns.end()));
  return line;
}

void read_csv_lines(std::string_view text, std::string_view types, const TidyTable::Sink& sink) {
  std::vector<Cell> row;
  const auto add_cell = [&](std::string_view cell) {
    row.push_back(read_cell(cell, row.size() < types.size() && types[row.size()] == 't'));
  };
  split_csv(text, {}, add_cell, [&] {
    sink(row);
    row.clear();
  });
}

}  // namespace tallywalk
