// Runs the whole exact analysis of a finite chain.
#pragma once

#include <memory>

#include "host/kinds/finite_chain/model/chain_model.hpp"

namespace tallywalk {

/// Returns the validated model, with the law of a stationary start filled in.
std::shared_ptr<const ChainModel> prepare_chain(const FiniteChain& chain,
                                                const ChainEnsemble& ensemble);

/// Returns the exact reference for a `validated` ensemble.
FiniteChainExact analyse(std::shared_ptr<const ChainModel> model, const ChainEnsemble& ensemble);

}  // namespace tallywalk
