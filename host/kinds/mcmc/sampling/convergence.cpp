// Looks for signs that chains have not reached their target.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/kinds/mcmc/sampling/variable_sums.hpp"
#include "host/stats/groups.hpp"

namespace tallywalk {
namespace {

/// The chance that any test objects to a converged run.
constexpr double false_alarms = 1e-4;
constexpr int tests_a_variable = 5;
constexpr std::uint64_t many_chains = 2 * kernels::chain_groups;

/// Each test returns its objection, or nothing.
class Tests {
 public:
  Tests(const Schedule& schedule, const Posterior& posterior)
      : schedule_(schedule),
        kept_(posterior.draws),
        chains_(static_cast<double>(schedule.chains)),
        level_(false_alarms / tests_a_variable / static_cast<double>(posterior.variables.size())) {}

  std::string objection(const VariableSums& sums, const VariableDiagnostics& kept) const {
    if (std::isnan(sums.variance)) {
      return "runs away";
    }
    for (const std::string& reason : {stuck(sums), nested(sums), drift(sums), split(kept)}) {
      if (!reason.empty() && sums.variance > 0) {
        return reason;
      }
    }
    return {};
  }

 private:
  /// A chain that forgets in a time T has 4 var(mean) / drift^2 at most 1 + 6T/steps, and T is less
  /// than the warm-up if the run has converged. This sees separate peaks even from one start.
  std::string stuck(const VariableSums& sums) const {
    const double reach =
        1 + static_cast<double>(schedule_.warmup) / static_cast<double>(schedule_.steps);
    const bool is_stuck = schedule_.chains > 1 && schedule_.steps > 1 &&
                          4 * sums.among_chains > 6 * reach * sums.drift_square * among_threshold();
    return is_stuck ? "differs between chains by more than they can travel in the run, as in "
                      "separate peaks"
                    : "";
  }

  double among_threshold() const { return f_threshold(chains_ - 1, chains_, level_); }

  /// At equilibrium, groups differ only as much as their chains do. The floor is for rare large
  /// values, two of which may fall in one group.
  std::string nested(const VariableSums& sums) const {
    if (!schedule_.has_random_start || schedule_.chains < many_chains) {
      return {};
    }
    const double groups = kernels::chain_groups;
    const double threshold = std::max(3.0, f_threshold(groups - 1, chains_ - groups, level_));
    return sums.between_groups > threshold * sums.within_groups
               ? fmt::format("still depends on its start (nested R-hat {:.5g})", sums.nested_rhat)
               : "";
  }

  std::string drift(const VariableSums& sums) const {
    if (schedule_.chains < 2 || schedule_.steps < 2) {
      return {};
    }
    const auto moves = [&](double VariableSums::Group::* change, double rounding) {
      const GroupSpread spread(sums.groups, [&](const auto& group) { return group.*change; });
      return spread.p_value(spread.mean / (spread.error + rounding)) < level_;
    };
    const double size = sums.variance + sums.mean * sums.mean;
    if (moves(&VariableSums::Group::deviation_drift, 1e-9 * std::sqrt(size))) {
      return "drifts between the halves of the run";
    }
    return moves(&VariableSums::Group::square_drift, 1e-9 * size)
               ? "changes its spread between the halves of the run"
               : "";
  }

  /// For few chains. At equilibrium R-hat^2 - 1 is about F time/length, for half chains of that
  /// length. The time within them falls short of the true one, by much if they are short.
  std::string split(const VariableDiagnostics& kept) const {
    const double share = kept.time_within / std::floor(static_cast<double>(kept_.length) / 2);
    const bool is_short = share > 0.05 && schedule_.warmup > 2 * schedule_.steps;
    if (schedule_.chains >= many_chains || std::isnan(share) || is_short || kept_.length < 40) {
      return {};
    }
    const double ratio = f_threshold(2 * static_cast<double>(kept_.chains) - 1, 1e6, level_);
    const double threshold = std::sqrt(1 + ratio * share * (1.5 + 10 * share));
    return kept.rhat > std::max(1.01, threshold) ? fmt::format("has an R-hat of {:.4g}", kept.rhat)
                                                 : "";
  }

  const Schedule& schedule_;
  const Draws& kept_;
  double chains_;
  double level_;
};

}  // namespace

void note_limits(const Schedule& schedule, Posterior& posterior) {
  if (!schedule.has_random_start) {
    posterior.notes.emplace_back(
        "All chains share one start, so a peak that none of them finds cannot be seen; initial can "
        "draw starts from a distribution.");
  }
  const Diagnostics& kept = posterior.diagnostics;
  for (std::size_t k = 0; k < kept.rhat.size() && schedule.chains < many_chains; ++k) {
    if (kept.rhat[k] > 1.01 || kept.ess_bulk[k] < 400) {
      posterior.notes.push_back(fmt::format(
          "{} has an R-hat of {:.3f} and a bulk ESS of {:.0f}. A few chains are usually run until "
          "those are under 1.01 and over 400.",
          posterior.variables[k], kept.rhat[k], kept.ess_bulk[k]));
      return;
    }
  }
}

Convergence judge_convergence(const Schedule& schedule, const std::vector<VariableSums>& sums,
                              const std::vector<VariableDiagnostics>& diagnostics,
                              const Posterior& posterior) {
  if (posterior.acceptance_rate == 0 && schedule.chains * schedule.steps >= 100) {
    return {Convergence::Status::failed, {}, "no proposal was accepted; shorten the step"};
  }
  const Tests tests(schedule, posterior);
  for (std::size_t k = 0; k < sums.size(); ++k) {
    if (const std::string reason = tests.objection(sums[k], diagnostics[k]); !reason.empty()) {
      return {
          Convergence::Status::failed,
          {},
          fmt::format("{} {}; raise warmup, or improve the moves", posterior.variables[k], reason)};
    }
  }
  return {};
}

}  // namespace tallywalk
