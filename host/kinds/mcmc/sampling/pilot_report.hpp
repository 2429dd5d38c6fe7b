// What the pilot of a run decided and saw. A tally keeps it, so a stored run needs no new pilot.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/base/words.hpp"
#include "kernels/mcmc/step/tally_layout.hpp"
#include "tallywalk/samplers_result.hpp"

namespace tallywalk {

struct PilotReport {
  /// What the pilot found of one reported column.
  struct Column {
    kernels::Standardisation standardisation;
    kernels::Binning binning;
    bool is_discrete = false;
    /// The standard deviation of the pilot's draws, or 0 if they are no evidence.
    double sd = 0;
  };

  kernels::TallyColumns shape() const {
    return {static_cast<int>(columns.size()), static_cast<int>(monitored.size())};
  }
  void save(Words& words) const;
  static PilotReport load(WordReader& words);

  std::uint64_t warmup = 0;
  std::uint64_t steps = 0;
  std::vector<Column> columns;
  /// The variable whose unconstrained coordinate each monitored column holds. The number of
  /// variables stands for the log density.
  std::vector<std::uint64_t> monitored;
  /// Whether the chains of a group may still be correlated through their common start.
  bool groups_share_starts = false;
  /// Whether the pilot's own chains mixed.
  bool has_mixed = true;
  /// Whether version 0.1.0 made the tally. Every chain then has cross products, and no chain has
  /// the sums that `kernels::Mixing` lists.
  bool is_from_first_version = false;
  /// Why no run of any length could be trusted, or nothing.
  std::string objection;
  /// The covariance of a tuned normal step.
  SquareMatrix proposal_covariance;
  /// The mean number of leapfrog steps in a Hamiltonian step, or 0.
  double leapfrog_steps = 0;
};

}  // namespace tallywalk
