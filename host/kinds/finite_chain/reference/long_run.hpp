// Finds where a chain ends up: its classes with their stationary laws, absorption, and the limit.
#pragma once

#include <vector>

#include "host/kinds/finite_chain/reference/transitions.hpp"

namespace tallywalk {

/// Fills `classes`, but for their absorption, and `reversible`.
void add_classes(const Transitions& chain, FiniteChainExact& exact);

/// Fills the absorption of `exact.classes`, `mean_steps_to_absorption` and `limit`.
void add_absorption(const Transitions& chain, FiniteChainExact& exact);

using Classes = std::vector<const CommunicatingClass*>;

/// Returns the recurrent classes, or for a Metropolis chain the classes that hold its target.
Classes stationary_classes(const ChainModel& model, const FiniteChainExact& exact);

/// Returns the stationary laws of all `classes` in one list by state, or nothing if one is missing.
std::vector<double> joined_stationary_laws(const Classes& classes, std::size_t size);

}  // namespace tallywalk
