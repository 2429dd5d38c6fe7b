// The lists of built-in models and of devices.
#pragma once

#include <string>

namespace tallywalk {

std::string models_listing(bool as_json);
std::string devices_listing(bool as_json);

}  // namespace tallywalk
