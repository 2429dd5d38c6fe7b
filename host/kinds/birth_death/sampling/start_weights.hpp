// The law of the initial population, state by state.
#pragma once

#include "host/stats/start_table.hpp"
#include "tallywalk/birth_death.hpp"

namespace tallywalk {

/// A Poisson law is cut where its weights are too small for a `StartTable` to hold.
StateWeights start_weights(const Start& start);

}  // namespace tallywalk
