// Finds which states of a chain can reach which.
#pragma once

#include <vector>

#include "host/kinds/finite_chain/reference/transitions.hpp"

namespace tallywalk {

/// Returns the communicating classes in the order of their first states, with `recurrent` and
/// `period`.
std::vector<CommunicatingClass> find_classes(const Transitions& chain);

/// Marks the states that `matrix` leads to from any of the `sources`, in zero steps or more.
std::vector<bool> reachable(const SparseRows& matrix, std::vector<std::uint32_t> sources);

}  // namespace tallywalk
