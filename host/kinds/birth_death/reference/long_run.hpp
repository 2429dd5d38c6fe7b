// The laws that a process tends to.
#pragma once

#include "host/kinds/birth_death/reference/reachable_set.hpp"

namespace tallywalk {

/// Adds the stationary and quasi-stationary laws and the distances to `exact`, which has its laws
/// by time, or notes that say why there are none.
void add_long_run(const Process& process, const Pieces& start, BirthDeathExact& exact);

}  // namespace tallywalk
