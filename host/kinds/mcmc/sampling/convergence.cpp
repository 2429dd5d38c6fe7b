#include "host/kinds/mcmc/sampling/convergence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/kinds/mcmc/sampling/tails.hpp"
#include "host/stats/autocorrelation.hpp"
#include "host/stats/groups.hpp"

namespace tallywalk {
namespace {

/// The chance that the tests of drift and of the start object to a converged run.
constexpr double false_alarms = 1e-4;
constexpr int significance_tests_a_column = 4;
/// A half chain must be this many autocorrelation times long.
constexpr double least_times_a_half = 20;
/// The largest standard error of a mean or an sd, in sds. Three of them are a tenth of an sd.
constexpr double largest_error = 0.033;
constexpr std::uint64_t fewest_steps = 50;
constexpr std::size_t fewest_kept_draws = 100;

/// The quantity that comes off worst in a test, and by how much.
struct Worst {
  double value = 0;
  std::string what;
  int column = 0;

  template <class Describe>
  void consider(double candidate, int k, Describe describe) {
    if (candidate > value) {
      *this = {candidate, describe(), k};
    }
  }
};

/// Each test returns its objection, or nothing.
class ConvergenceTests {
 public:
  explicit ConvergenceTests(const ChainEvidence& run)
      : run_(run),
        schedule_(run.schedule),
        columns_(static_cast<int>(run.sums.size())),
        chains_(static_cast<double>(run.schedule.chains)),
        steps_(static_cast<double>(run.schedule.steps)),
        level_(false_alarms / significance_tests_a_column / columns_) {}

  std::string objection() const {
    using Tests = ConvergenceTests;
    for (const auto test : {&Tests::sanity, &Tests::start, &Tests::mixing, &Tests::agreement,
                            &Tests::precision, &Tests::tails}) {
      if (std::string reason = (this->*test)(); !reason.empty()) {
        return reason;
      }
    }
    return {};
  }

 private:
  const std::string& name(int k) const { return run_.posterior.variables[k]; }

  std::string steps_times(double factor) const {
    return fmt::format("steps = {}", round_up_length(steps_ * factor));
  }

  std::string sanity() const {
    if (!run_.counts.pilot().objection.empty()) {
      return run_.counts.pilot().objection;
    }
    if (run_.posterior.acceptance_rate < 0.01 && chains_ * steps_ >= 500) {
      return fmt::format("only {:.2g}% of the proposals were accepted; {}",
                         100 * run_.posterior.acceptance_rate,
                         run_.own_moves ? "rescale the variables, or start nearer the peak"
                                        : "make the step ten times shorter, or leave proposal out");
    }
    for (int k = 0; k < columns_; ++k) {
      if (std::isnan(run_.sums[k].variance)) {
        return fmt::format("{} runs away or is undefined, so the target may be improper", name(k));
      }
    }
    if (schedule_.steps < 2) {
      return fmt::format("one step cannot show that chains mix; set steps = {} or more",
                         fewest_steps);
    }
    for (int k = 0; k < run_.model.size() && run_.model.has_density(); ++k) {
      if (run_.sums[k].variance == 0) {
        return fmt::format("{} never moved; change the length of its step", name(k));
      }
    }
    return {};
  }

  /// Looks for what the warm-up has left of the start.
  std::string start() const {
    for (int k = 0; k < columns_; ++k) {
      const ColumnSums& sums = run_.sums[k];
      if (!(sums.variance > 0) || schedule_.chains < 2) {
        continue;
      }
      if (stay_apart(sums)) {
        return fmt::format(
            "{} differs between chains by more than they can travel in the run, as in separate "
            "peaks or on an improper target; sample each peak alone with bounds, or try {} or more",
            name(k), steps_times(100));
      }
      if (const std::string sign = sign_of_start(sums); !sign.empty()) {
        return fmt::format("{} {}; set warmup = {} or more, unless the target is improper", name(k),
                           sign, round_up_length(2 * (schedule_.warmup + steps_)));
      }
    }
    return {};
  }

  /// A chain that forgets in a time T has 4 var(mean) / drift^2 at most 1 + 6T/steps, and T is less
  /// than the warm-up if the run has converged. This sees separate peaks even from one start.
  bool stay_apart(const ColumnSums& sums) const {
    const double reach = 1 + static_cast<double>(schedule_.warmup) / steps_;
    return sums.among_chains > sums.variance / least_times_a_half &&
           4 * sums.among_chains >
               6 * reach * sums.drift_square * f_threshold(chains_ - 1, chains_, level_);
  }

  std::string sign_of_start(const ColumnSums& sums) const {
    const auto groups = static_cast<double>(sums.groups.size());
    // At equilibrium, groups differ only as much as their chains do. The floor of 3 is for rare
    // large values, two of which may fall in one group.
    if (!run_.own_moves && schedule_.has_random_start && chains_ >= 2 * kernels::chain_groups &&
        sums.between_groups > 3 * sums.within_groups &&
        sums.between_groups >
            f_threshold(groups - 1, chains_ - groups, level_) * sums.within_groups) {
      return fmt::format("still depends on its start (nested R-hat {:.5g})", sums.nested_rhat);
    }
    const auto drifts = [&](double ColumnSums::Group::* change, double rounding) {
      const GroupSpread spread(sums.groups, [&](const auto& group) { return group.*change; });
      return spread.p_value(spread.mean / (spread.error + rounding)) < level_;
    };
    const double size = sums.variance + sums.mean * sums.mean;
    if (drifts(&ColumnSums::Group::deviation_drift, 1e-9 * std::sqrt(size))) {
      return "drifts between the halves of the run";
    }
    return drifts(&ColumnSums::Group::square_drift, 1e-9 * size)
               ? "changes its spread between the halves of the run"
               : "";
  }

  std::string monitored_name(int k) const {
    if (k < columns_) {
      return name(k);
    }
    const auto variable = static_cast<int>(run_.counts.pilot().monitored[k - columns_]);
    return variable == run_.model.size() ? "the log density"
                                         : fmt::format("{} near its bound", name(variable));
  }

  /// The variance of half chains' means, as a share of the whole variance, is the autocorrelation
  /// time over the length of a half.
  Worst slowest() const {
    const kernels::TallyWords words = run_.counts.layout();
    const double draws = static_cast<double>(schedule_.detailed_chains()) * steps_;
    Worst worst;
    for (int k = 0; k < words.columns.size(); ++k) {
      const auto plain = [&] { return monitored_name(k); };
      if (k < columns_ && run_.sums[k].variance > 0) {
        const ColumnSums& sums = run_.sums[k];
        const double between = chains_ > 1 ? sums.among_chains * (chains_ - 1) / chains_ : 0;
        worst.consider((between + sums.drift_square / 4) / sums.variance, k, plain);
      }
      const auto average = [&](kernels::Mixing what) {
        return run_.counts.sum(words.mixing(k, what)) / draws;
      };
      const double square = average(kernels::Mixing::square);
      const auto share = [&](kernels::Mixing total, kernels::Mixing half_square) {
        const double offset = average(total) * average(total);
        // A quantity that is constant up to rounding has nothing to mix.
        return square - offset > 1e-9 * square ? (average(half_square) - offset) / (square - offset)
                                               : 0;
      };
      worst.consider(share(kernels::Mixing::sum, kernels::Mixing::half_mean_square), k, plain);
      worst.consider(share(kernels::Mixing::distance, kernels::Mixing::half_distance_square), k,
                     [&] { return "the spread of " + monitored_name(k); });
    }
    return worst;
  }

  std::string mixing() const {
    const Worst worst = slowest();
    if (worst.value * least_times_a_half <= 1) {
      return {};
    }
    // A few chains measure the time poorly, and need far more steps for their precision anyway.
    if (std::string imprecise = schedule_.chains < few_chains ? precision() : "";
        !imprecise.empty()) {
      return imprecise;
    }
    const bool is_measured = worst.value < 0.4;
    const double times = std::max(least_times_a_half, 0.5 / std::pow(largest_error, 2) / chains_);
    return fmt::format(
        "the run is too short to show that the chains mix: {} has an autocorrelation time of {} "
        "{:.0f} steps, and a chain must be {:.0f} times as long; set {}{}",
        worst.what, is_measured ? "about" : "over", std::max(1.0, worst.value * steps_ / 2),
        2 * least_times_a_half, steps_times(worst.value * times * (is_measured ? 2 : 5)),
        is_measured ? "" : " or more, unless the target is improper or has separate peaks");
  }

  /// The pilot has more chains than a small run, so it may have seen a peak that the run has not.
  std::string agreement() const {
    const PilotReport& pilot = run_.counts.pilot();
    const double factor = pilot.has_mixed ? 2 : 1.2;
    for (int k = 0; k < columns_; ++k) {
      const double seen = pilot.columns[k].sd;
      const double sd = run_.posterior.sd[k];
      if (seen > factor * sd || (run_.own_moves && seen > 0 && sd > 2 * seen)) {
        return fmt::format(
            "{} has an sd of {:.3g}, but of {:.3g} in the pilot, so its law has heavy tails or "
            "separate peaks; {}",
            name(k), sd, seen,
            schedule_.chains < kernels::chain_groups
                ? fmt::format("set chains = {} or more", kernels::chain_groups)
                : "its quantiles are safer than its mean and sd");
      }
    }
    return {};
  }

  /// The standard errors of a column's mean and sd, in sds, from the spread between groups.
  std::array<double, 2> errors_from_groups(int k) const {
    const ColumnSums& sums = run_.sums[k];
    const GroupSpread squares(sums.groups,
                              [&](const auto& group) { return group.square / sums.variance; });
    // A spread between few groups is uncertain, so it is raised to about its 95% limit.
    const double margin = schedule_.chains < few_chains ? 1 + 16 / std::pow(chains_ - 1, 1.3) : 1;
    return {margin / std::sqrt(run_.posterior.ess[k]), margin * squares.error / 2};
  }

  /// The same from the autocorrelation of the kept draws.
  std::array<double, 2> errors_from_draws(int k) const {
    const Draws& kept = run_.posterior.draws;
    const std::size_t half = kept.length / 2;
    std::vector<double> squares;
    double sum = 0;
    double sum_of_squares = 0;
    for (std::size_t index = 0; index < kept.values[k].size(); ++index) {
      if (index % kept.length < 2 * half) {
        const double z = (kept.values[k][index] - run_.posterior.mean[k]) / run_.posterior.sd[k];
        sum += squares.emplace_back(z * z);
        sum_of_squares += z * z * z * z;
      }
    }
    const auto count = static_cast<double>(squares.size());
    const double variance = std::max(sum_of_squares / count - sum / count * (sum / count), 0.0);
    const double share = std::sqrt(static_cast<double>(kept.chains) / chains_);
    return {
        share * run_.posterior.diagnostics.mcse_mean[k] / run_.posterior.sd[k],
        share * std::sqrt(variance / ChainSpread(std::move(squares), half).effective_size()) / 2};
  }

  std::string precision() const {
    const Draws& kept = run_.posterior.draws;
    const bool uses_draws =
        schedule_.chains < few_chains && kept.chains > 0 && kept.length >= fewest_kept_draws;
    if (schedule_.chains == 1 && !uses_draws) {
      return fmt::format("one chain needs {} kept draws to show its error; run {} chains or more",
                         fewest_kept_draws, few_chains);
    }
    Worst worst;
    bool has_heavy_tails = false;
    for (int k = 0; k < columns_; ++k) {
      if (run_.sums[k].variance > 0) {
        const auto [mean, sd] = uses_draws && run_.posterior.diagnostics.mcse_mean[k] > 0
                                    ? errors_from_draws(k)
                                    : errors_from_groups(k);
        worst.consider(mean, k, [&] { return "the mean of " + name(k); });
        worst.consider(sd, k, [&] { return "the sd of " + name(k); });
        has_heavy_tails = worst.column == k ? sd > 4 * mean : has_heavy_tails;
      }
    }
    if (worst.value <= largest_error) {
      return {};
    }
    return fmt::format(
        "{} has a standard error of {:.2g} sd, and must have under {}; set {}{}", worst.what,
        worst.value, largest_error, steps_times(2 * std::pow(worst.value / largest_error, 2)),
        has_heavy_tails ? ", though its tails are so heavy that its sd may not exist, "
                          "and its quantiles are safer"
                        : "");
  }

  std::string tails() const { return heavy_tail_objection(run_); }

  const ChainEvidence& run_;
  const Schedule& schedule_;
  int columns_;
  double chains_;
  double steps_;
  double level_;
};

}  // namespace

Convergence judge_convergence(const ChainEvidence& run) {
  std::string reason = ConvergenceTests(run).objection();
  return {reason.empty() ? Convergence::Status::plausible : Convergence::Status::failed,
          {},
          std::move(reason)};
}

}  // namespace tallywalk
