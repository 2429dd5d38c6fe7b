// What the tally says of one reported column, in its standardised units.
#pragma once

#include <vector>

#include "host/kinds/mcmc/sampling/counts.hpp"
#include "host/stats/diagnostics.hpp"

namespace tallywalk {

struct ColumnSums {
  /// The `schedule` has the lengths of the run.
  ColumnSums(const SamplerCounts& counts, const Schedule& schedule, int k);

  /// Averages over a group's draws. A drift is the second half's average less the first's.
  struct Group {
    std::uint64_t chains;
    /// The averages of z - mean and of its square.
    double deviation;
    double square;
    double deviation_drift;
    double square_drift;
  };

  double mean = 0;
  /// Its divisor is the number of draws.
  double variance = 0;
  std::vector<Group> groups;
  /// Mean squares of an analysis of variance on the chains' means: overall, between the groups, and
  /// within them.
  double among_chains = 0;
  double between_groups = 0;
  double within_groups = 0;
  /// The mean square of one chain's drift.
  double drift_square = 0;
  /// It is NaN unless the groups share their starts, and have two chains each.
  double nested_rhat = undefined;
};

}  // namespace tallywalk
