#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "host/base/wording.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

std::optional<std::size_t> DataTable::find(std::string_view name) const {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    found = std::ranges::find_if(names, [&](const std::string& other) {
      return std::ranges::equal(other, name, {}, lower, lower);
    });
  }
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

const std::vector<double>& DataTable::numbers(std::size_t column) const {
  const FloatingPointScope scope;
  const std::vector<double>& values = columns[column];
  const auto gap = std::ranges::find_if(values, [](double value) { return std::isnan(value); });
  if (gap == values.end()) {
    return values;
  }
  const std::size_t row = gap - values.begin();
  const std::string cell = text(column, row);
  const bool has_slash_in_digits =
      cell.find('/') != std::string::npos && cell[0] >= '0' && cell[0] <= '9';
  InputError error(cell.empty() ? fmt::format("the column {} has an empty cell", names[column])
                                : fmt::format("the column {} holds \"{}\", which is not a number",
                                              names[column], shortened(cell)),
                   "data",
                   !has_slash_in_digits
                       ? "write a number there, or remove the row"
                       : "write a month, a season or a fraction as a decimal number");
  error.locate(place(row));
  throw InputError(error);
}

std::string DataTable::text(std::size_t column, std::size_t row) const {
  if (column < texts.size() && !texts[column].empty()) {
    return texts[column][row];
  }
  if (written) {
    return written(column, row);
  }
  const FloatingPointScope scope;
  return fmt::to_string(columns[column][row]);
}

std::string DataTable::place(std::size_t row) const {
  return row < lines.size() ? fmt::format("{}:{}", file, lines[row])
                            : fmt::format("row {} of the data", row + 1);
}

}  // namespace tallywalk
