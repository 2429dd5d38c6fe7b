// Studies of any kind.
#pragma once

#include <variant>

#include "tallywalk/birth_death.hpp"
#include "tallywalk/finite_chain.hpp"
#include "tallywalk/fit.hpp"
#include "tallywalk/reactions.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk {

using Study = std::variant<BirthDeathStudy, FiniteChainStudy, MetropolisStudy, GibbsStudy, FitStudy,
                           ReactionStudy>;
using Result =
    std::variant<BirthDeathResult, FiniteChainResult, SamplerResult, FitResult, ReactionResult>;

/// Samples, computes the exact reference, and compares the two.
Result run(const Study& study, const Options& options = {});

/// The reference alone. Sample sizes are not read.
Result exact(const Study& study);

/// The notes, verdict and timing of a result of any kind.
Outcome& outcome(Result& result);
const Outcome& outcome(const Result& result);

}  // namespace tallywalk
