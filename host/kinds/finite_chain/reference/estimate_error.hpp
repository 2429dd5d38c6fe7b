// How far the answers for an estimated matrix may be from those for the true one.
#pragma once

#include <string>

#include "host/kinds/finite_chain/model/chain_model.hpp"

namespace tallywalk {

/// Returns a note with the standard errors that the model's estimate passes on to its `exact`
/// answers.
std::string estimate_error_note(const ChainModel& model, const ChainEnsemble& ensemble,
                                const FiniteChainExact& exact);

}  // namespace tallywalk
