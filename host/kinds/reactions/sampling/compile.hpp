// Turns a reaction model into the tables and programs that the kernels run.
#pragma once

#include "host/kinds/reactions/model/model.hpp"
#include "kernels/reactions/network.hpp"

namespace tallywalk {

kernels::CompiledNetwork compile_network(const ReactionModel& model, kernels::StreamKey key,
                                         std::uint64_t max_events);

/// The CUDA source of `reactions_kernel` for a network. Its formulas read the list `data`.
std::string print_reaction_kernel(const kernels::CompiledNetwork& network,
                                  std::vector<double>& data);

}  // namespace tallywalk
