// Writes a result's JSON in pieces, since that of a large study has over 100 MB.
#pragma once

#include <functional>
#include <string_view>

#include "host/io/json_fwd.hpp"

namespace tallywalk {

/// Gives `sink` a text with the values of `json_text`. A number in a list has the fewest digits
/// that read back to it, which now and then is one fewer than there.
void write_json(Json json, const std::function<void(std::string_view)>& sink);

}  // namespace tallywalk
