// Looks up the built-in birth-death models.
#pragma once

#include "tallywalk/birth_death.hpp"

namespace tallywalk {

/// Throws an `InputError` that suggests the nearest name if there is no such model.
const BuiltInModel& built_in_model(const std::string& name);

}  // namespace tallywalk
