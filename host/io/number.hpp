// Numbers as people write them: 0.5, 0,5, 5e-1, 50%, 1/2, 1,234.5.
#pragma once

#include <cmath>
#include <optional>
#include <string_view>

namespace tallywalk {

/// The value of `text`, whose decimal mark is `mark` (a point or a comma). The other of the two, a
/// space or an apostrophe may group thousands. NaN if it is no number.
double number_or_nan(std::string_view text, char mark);

/// Inline, because g++ returns an optional through memory, at a cost near that of the parsing.
inline std::optional<double> parse_number(std::string_view text, char mark = '.') {
  const double value = number_or_nan(text, mark);
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

}  // namespace tallywalk
