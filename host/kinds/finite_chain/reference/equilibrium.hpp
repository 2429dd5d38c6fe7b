// Describes a chain in its stationary law: its balance, its spectrum and its mixing time.
#pragma once

#include "host/kinds/finite_chain/reference/long_run.hpp"

namespace tallywalk {

/// Fills the residuals, `spectral_gap`, `autocorrelation_time`, `effective_sample_size` and
/// `mixing_time`, and settles `reversible`. `classes` are the chain's `stationary_classes`.
void add_equilibrium(const Transitions& chain, const ChainEnsemble& ensemble,
                     const Classes& classes, FiniteChainExact& exact);

}  // namespace tallywalk
