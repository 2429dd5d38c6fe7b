// Says in a sentence where a population is heading.
#pragma once

#include <string>

#include "host/kinds/birth_death/model/process.hpp"

namespace tallywalk {

/// For the long run if the rates are linear, and otherwise for the times of `population`.
std::string outlook(const Process& process, const Start& start, const Population& population);

}  // namespace tallywalk
