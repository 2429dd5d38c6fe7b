// Decides whether a run gives evidence that its chains have reached and explored their target.
#pragma once

#include "host/kinds/mcmc/sampling/column_sums.hpp"

namespace tallywalk {

/// With fewer chains than this, errors come from the kept draws and not from the chains' spread.
inline constexpr std::uint64_t few_chains = 16;

/// All that is known of a finished run.
struct ChainEvidence {
  const SamplerModel& model;
  const Schedule& schedule;
  const SamplerCounts& counts;
  const std::vector<ColumnSums>& sums;
  const Posterior& posterior;
  /// Whether tallywalk chose the moves, so that the chains started at draws of a pilot.
  bool own_moves;
};

/// Returns `plausible` if every test finds its evidence, and otherwise `failed` with a remedy.
Convergence judge_convergence(const ChainEvidence& run);

}  // namespace tallywalk
