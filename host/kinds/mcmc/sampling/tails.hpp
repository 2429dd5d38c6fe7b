// Finds the columns of a run whose tails are too heavy for their sds to be judged.
#pragma once

#include "host/kinds/mcmc/sampling/convergence.hpp"

namespace tallywalk {

/// Names the first such column, or is empty. A sample that happens to miss the largest values of a
/// heavy tail also understates its own error, so the test of precision cannot see this.
std::string heavy_tail_objection(const ChainEvidence& run);

}  // namespace tallywalk
