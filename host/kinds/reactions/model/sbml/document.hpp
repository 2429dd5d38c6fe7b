// Reads and validates an SBML file.
#pragma once

#include <filesystem>
#include <memory>

#include "host/kinds/reactions/model/sbml/math.hpp"

namespace tallywalk {

/// A valid model of level 2 or 3, without functions or local parameters of its own. Any other file
/// is refused with an `InputError`.
std::unique_ptr<SBMLDocument> read_expanded_sbml(const std::filesystem::path& path);

}  // namespace tallywalk
