// The list of built-in models.
#pragma once

#include <string>

namespace tallywalk {

std::string models_listing(bool as_json);

}  // namespace tallywalk
