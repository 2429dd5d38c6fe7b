// Says in a sentence where a population is heading.
#pragma once

#include <string>

#include "host/kinds/birth_death/model/process.hpp"

namespace tallywalk {

/// The sentence is about the long run if the rates are linear, and otherwise about the times of
/// `population`.
std::string outlook(const Process& process, const Ensemble& ensemble, const Population& population);

}  // namespace tallywalk
