// The chance of reaching a set of states, and the mean number of steps to it, from every start.
#pragma once

#include "host/kinds/finite_chain/model/chain_model.hpp"

namespace tallywalk {

/// `model` has a matrix P, in which its `stop_states` are absorbing. Throws a `RunError` if solving
/// its equations costs too much.
ChainPassage find_first_passage(const ChainModel& model);

}  // namespace tallywalk
