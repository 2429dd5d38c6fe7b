// Checks what a birth-death study asks for.
#pragma once

#include <cstddef>

#include "tallywalk/birth_death.hpp"

namespace tallywalk {

inline constexpr std::size_t max_times = 100'001;
inline constexpr double max_poisson_start = 1e10;

double mean_start(const Start& start);

bool is_uncertain(const Ensemble& ensemble);

/// Returns the ensemble with its times counted from its start, as samplers and references take it.
Ensemble from_start(Ensemble ensemble);

/// Throws an `InputError` for the first key that is out of range. Sample sizes are not looked at.
void validate(const Ensemble& ensemble);

/// Checks what `validate` does, and also that there is something to sample.
void validate_for_sampling(const Ensemble& ensemble);

}  // namespace tallywalk
