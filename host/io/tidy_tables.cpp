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

}  // namespace

TidyTable::TidyTable(const std::filesystem::path& path, const std::vector<std::string>& columns)
    : file_(path) {
  row(std::vector<Cell>(columns.begin(), columns.end()));
}

void TidyTable::row(std::span<const Cell> cells) {
  line_.clear();
  for (const Cell& cell : cells) {
    std::visit([&](const auto& value) { append(line_, value); }, cell);
    line_ += ',';
  }
  line_.back() = '\n';
  file_.write(line_);
}

TidyTable& TidyTables::table(const std::string& name, const std::vector<std::string>& columns) {
  return tables_.try_emplace(name, folder_ / (name + ".csv"), columns).first->second;
}

void TidyTables::commit() {
  for (auto& [name, table] : tables_) {
    table.commit();
  }
}

}  // namespace tallywalk
