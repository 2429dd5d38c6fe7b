// Turns a reaction model into the tables and programs that the kernels run.
#pragma once

#include "host/kinds/reactions/model/model.hpp"
#include "kernels/reactions/launcher.hpp"

namespace tallywalk {

kernels::CompiledNetwork compile_network(const ReactionModel& model, kernels::StreamKey key,
                                         std::uint64_t max_events);

/// Networks that differ only in their numbers get the same text, and so share a compiled kernel.
kernels::PrintedNetwork print_reaction_kernel(const kernels::CompiledNetwork& network);

}  // namespace tallywalk
