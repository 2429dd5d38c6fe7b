// The list of built-in networks, for `tallywalk models`.
#pragma once

#include <string>

namespace tallywalk {

std::string networks_listing();

}  // namespace tallywalk
