// The reference for any rates: the forward equation.
#pragma once

#include "host/kinds/birth_death/model/process.hpp"
#include "host/numerics/budget.hpp"

namespace tallywalk {

/// Returns what one solution of the forward equation may spend: about ten seconds of a core.
Budget forward_budget();

/// Fills the lists of `exact` that follow its times, and the `cdf` of each end of its first
/// passage.
void solve_forward(const Process& process, const Start& start, BirthDeathExact& exact);

}  // namespace tallywalk
