// Where a chain ends up: its classes with their stationary laws, absorption, and the limit.
#pragma once

#include <vector>

#include "host/kinds/finite_chain/reference/transitions.hpp"

namespace tallywalk {

/// Fills `classes`, but for their absorption, and `reversible`.
void add_classes(const Transitions& chain, FiniteChainExact& exact);

/// Fills the absorption of `exact.classes`, `mean_steps_to_absorption` and `limit`.
void add_absorption(const Transitions& chain, FiniteChainExact& exact);

/// The recurrent classes that the stationary law, or a Metropolis chain's target, is spread over.
std::vector<const CommunicatingClass*> classes_at_stake(const ChainModel& model,
                                                        const FiniteChainExact& exact);

}  // namespace tallywalk
