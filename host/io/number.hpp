// Parses numbers as people write them: 0.5, 0,5, 5e-1, 5.0D-01, 50%, 1/2, 1,234.5.
#pragma once

#include <cmath>
#include <optional>
#include <string_view>

namespace tallywalk {

/// Returns the value of `text`, or NaN if it is no number. The decimal mark is `mark`, a point or a
/// comma. The other of the two, a space or an apostrophe may group thousands.
double number_or_nan(std::string_view text, char mark);

/// Returns the value of `text`, if it is a number. This wrapper is inline because g++ returns an
/// optional through memory, at a cost near that of the parsing.
inline std::optional<double> parse_number(std::string_view text, char mark = '.') {
  const double value = number_or_nan(text, mark);
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

/// Returns whether a fraction could as well be a month or a season: 01/2020, 2015/16 or 09/10.
bool looks_like_date(std::string_view text);

}  // namespace tallywalk
