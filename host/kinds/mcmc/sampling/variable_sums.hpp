// What the tally says of one variable, in the units of its frame.
#pragma once

#include <vector>

#include "host/kinds/mcmc/sampling/counts.hpp"
#include "host/stats/diagnostics.hpp"

namespace tallywalk {

struct VariableSums {
  VariableSums(const SamplerCounts& counts, const Schedule& schedule, int k);

  /// Averages over a group's draws. A drift is the second half's average less the first's.
  struct Group {
    std::uint64_t chains;
    /// Of z - mean, and of its square.
    double deviation;
    double square;
    double deviation_drift;
    double square_drift;
  };

  double mean = 0;
  /// With the number of draws as its divisor.
  double variance = 0;
  std::vector<Group> groups;
  /// Mean squares of an analysis of variance on the chains' means: overall, between the groups, and
  /// within them.
  double among_chains = 0;
  double between_groups = 0;
  double within_groups = 0;
  /// The mean square of one chain's drift.
  double drift_square = 0;
  /// NaN unless the groups share their starts, and have two chains each.
  double nested_rhat = undefined;
};

Posterior summarize_chains(const SamplerModel& model, const Schedule& schedule,
                           const SamplerCounts& counts);

/// `plausible` or `failed`.
Convergence judge_convergence(const Schedule& schedule, const std::vector<VariableSums>& sums,
                              const std::vector<VariableDiagnostics>& diagnostics,
                              const Posterior& posterior);

/// Notes what `plausible` does not promise.
void note_limits(const Schedule& schedule, Posterior& posterior);

}  // namespace tallywalk
