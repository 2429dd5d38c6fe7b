// Pieces of error messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tallywalk {

/// A hint that names the entry of `known` nearest to a misspelt `word`, or lists them if none is.
std::string suggest(std::string_view word, const std::vector<std::string>& known);

/// `text`, cut to a length that suits a message.
std::string shortened(std::string_view text);

}  // namespace tallywalk
