// Writes the formulas of a reaction model as the programs of its stages.
#pragma once

#include "host/kinds/reactions/model/model.hpp"
#include "kernels/reactions/network.hpp"

namespace tallywalk {

/// Adds the rates, the variables and the programs to a network whose sizes and settings are known.
void write_stages(const ReactionModel& model, kernels::CompiledNetwork& network);

}  // namespace tallywalk
