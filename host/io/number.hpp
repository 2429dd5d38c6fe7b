// Numbers as people write them: 0.5, 0,5, 5e-1, 50%, 1/2, 1,234.5.
#pragma once

#include <optional>
#include <string_view>

namespace tallywalk {

/// The value of `text`, whose decimal mark is `mark` (a point or a comma). The other of the two, a
/// space or an apostrophe may group thousands. NaN is no number.
std::optional<double> parse_number(std::string_view text, char mark = '.');

}  // namespace tallywalk
