// The reference for linear rates.
#pragma once

#include "tallywalk/birth_death.hpp"

namespace tallywalk {

/// Fills the lists of `exact` that follow its times. The moments are always given, and each law
/// that is within reach.
void solve_closed_form(const LinearRates& rates, const Start& start, BirthDeathExact& exact);

}  // namespace tallywalk
