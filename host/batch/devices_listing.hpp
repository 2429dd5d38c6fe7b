// The list of devices, for the command line and Python.
#pragma once

#include <string>

namespace tallywalk {

std::string devices_listing(bool as_json);

}  // namespace tallywalk
