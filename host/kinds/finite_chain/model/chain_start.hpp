// Turns the labels of a study's `initial` and `stop_at` into states of its model.
#pragma once

#include <cstdint>
#include <vector>

#include "host/kinds/finite_chain/model/chain_model.hpp"

namespace tallywalk {

/// Returns the law at step 0, or nothing for a stationary start. With `is_infinite`, a list of
/// weights may stop short of the last state.
std::vector<double> find_start(const ChainModel& model, const ChainStart& initial,
                               bool is_infinite);

/// Returns the indices of the states, in increasing order and each once.
std::vector<std::uint32_t> find_stop_states(const States& states,
                                            const std::vector<StateLabel>& labels);

}  // namespace tallywalk
