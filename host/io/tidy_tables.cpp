#include "host/io/tidy_tables.hpp"

#include <csv.h>
#include <fmt/compile.h>

#include <cmath>

namespace tallywalk {
namespace {

void append(std::string& /*line*/, std::monostate /*nothing*/) {}

template <class Number>
void append(std::string& line, Number number) {
  if (!std::isnan(number)) {
    fmt::format_to(std::back_inserter(line), FMT_COMPILE("{}"), number);
  }
}

void append(std::string& line, std::string text) {
  // A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
  if (text.find_first_of("=+-@\t\r") == 0) {
    text.insert(text.begin(), '\'');
  }
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) {
    line += text;
    return;
  }
  const std::size_t start = line.size();
  line.resize(start + csv_write(nullptr, 0, text.data(), text.size()));
  csv_write(line.data() + start, line.size() - start, text.data(), text.size());
}

void append_line(std::string& line, std::span<const Cell> cells) {
  for (const Cell& cell : cells) {
    std::visit([&](const auto& value) { append(line, value); }, cell);
    line += ',';
  }
  line.back() = '\n';
}

}  // namespace

std::string csv_line(std::span<const Cell> cells) {
  std::string line;
  append_line(line, cells);
  return line;
}

void TidyTable::row(std::span<const Cell> cells) {
  line_.clear();
  append_line(line_, cells);
  sink_(line_);
}

TidyTable& TidyTables::table(const std::string& name, const std::vector<std::string>& columns) {
  auto found = tables_.find(name);
  if (found == tables_.end()) {
    const std::string header = csv_line(std::vector<Cell>(columns.begin(), columns.end()));
    found = tables_.try_emplace(name, open_(name + ".csv", header)).first;
  }
  return found->second;
}

}  // namespace tallywalk
