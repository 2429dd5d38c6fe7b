// Which states of a chain can reach which.
#pragma once

#include <vector>

#include "host/kinds/finite_chain/reference/transitions.hpp"

namespace tallywalk {

/// The communicating classes in the order of their first states, with `recurrent` and `period`.
std::vector<CommunicatingClass> find_classes(const Transitions& chain);

}  // namespace tallywalk
