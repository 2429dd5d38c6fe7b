// Follows the law of a chain from step to step.
#pragma once

#include <optional>

#include "host/kinds/finite_chain/reference/transitions.hpp"

namespace tallywalk {

/// Fills `occupancy`, `final`, `at_times`, `error_bound` and `distance`, given `limit`. Returns the
/// distance after the warm-up, if that is known.
std::optional<double> add_laws(const Transitions& chain, const ChainEnsemble& ensemble,
                               FiniteChainExact& exact);

}  // namespace tallywalk
