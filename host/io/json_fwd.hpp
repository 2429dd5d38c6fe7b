// The JSON type, without the cost of its definition.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace tallywalk {

/// Keeps keys in the order written.
using Json = nlohmann::ordered_json;

}  // namespace tallywalk
