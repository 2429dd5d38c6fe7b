// From the tally to the summaries of all chains.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/kinds/mcmc/sampling/marginal.hpp"
#include "host/kinds/mcmc/sampling/variable_sums.hpp"
#include "host/stats/groups.hpp"

namespace tallywalk {
namespace {

using kernels::chain_groups;
using kernels::Grouped;

/// Of z_t - mean and z_(t + lag) - mean, over the chains that add up lags.
std::vector<double> autocorrelation(const SamplerCounts& counts, const Schedule& schedule, int k,
                                    double mean) {
  const std::uint64_t chains = std::min<std::uint64_t>(schedule.chains, kernels::lagged_chains);
  const auto covariance = [&](int lag) {
    const auto pairs = static_cast<double>(chains * (schedule.steps - lag));
    const double products = counts.sum(counts.layout().lag_product(k, lag));
    return (products - mean * counts.sum(counts.layout().lag_sum(k, lag))) / pairs + mean * mean;
  };
  std::vector<double> result(max_lag + 1, undefined);
  for (int lag = 0; lag <= max_lag && static_cast<std::uint64_t>(lag) < schedule.steps; ++lag) {
    result[lag] = covariance(0) > 0 ? covariance(lag) / covariance(0) : undefined;
  }
  return result;
}

class Summary {
 public:
  Summary(const SamplerModel& model, const Schedule& schedule, const SamplerCounts& counts)
      : model_(model),
        schedule_(schedule),
        counts_(counts),
        draws_(static_cast<double>(schedule.chains) * static_cast<double>(schedule.steps)) {
    for (int k = 0; k < model.size(); ++k) {
      sums_.emplace_back(counts, schedule, k);
    }
  }

  Posterior posterior() const {
    Posterior result;
    result.variables = model_.scope.variables;
    result.draws = counts_.draws(result.variables);
    result.steps = schedule_.steps;
    result.thin = schedule_.thin;
    const auto kept = diagnose_variables(result.draws, schedule_.chains < 2 * chain_groups);
    result.diagnostics = listed(kept, result.draws);
    result.notes = result.diagnostics.notes;
    result.groups.resize(sums_[0].groups.size());
    for (int k = 0; k < model_.size(); ++k) {
      add_moments(result, k, kept[k].mcse_mean);
      add_marginal(result, k);
      add_groups(result, k);
      result.diagnostics.nested_rhat[k] = sums_[k].nested_rhat;
    }
    if (!model_.is_gibbs) {
      result.acceptance_rate = counts_.sum(counts_.layout().accepted()) / draws_;
    }
    if (schedule_.thin > 1 && schedule_.keep > 0) {
      result.notes.push_back(
          fmt::format("The kept chains, and so the diagnostics, have one draw in {}; thin = 1 "
                      "keeps all. The other summaries use every draw.",
                      schedule_.thin));
    }
    result.convergence = judge_convergence(schedule_, sums_, kept, result);
    return result;
  }

 private:
  double unit(int k) const { return 1 / counts_.standardisations()[k].inverse_unit; }

  double covariance(int j, int k) const {
    const double product = j == k ? sums_[k].variance
                                  : counts_.sum(counts_.layout().product(j, k)) / draws_ -
                                        sums_[j].mean * sums_[k].mean;
    return product * draws_ / (draws_ - 1) * unit(j) * unit(k);
  }

  void add_moments(Posterior& result, int k, double one_chain_error) const {
    const VariableSums& sums = sums_[k];
    result.mean.push_back(counts_.standardisations()[k].centre + sums.mean * unit(k));
    std::vector<double>& row = result.covariance.emplace_back();
    for (int j = 0; j < model_.size(); ++j) {
      row.push_back(covariance(std::min(j, k), std::max(j, k)));
    }
    // Chains that share a random start are not independent, but their groups are.
    const double spread = schedule_.has_random_start ? sums.between_groups : sums.among_chains;
    const double error = schedule_.chains > 1
                             ? std::sqrt(spread / static_cast<double>(schedule_.chains))
                             : one_chain_error / unit(k);
    result.mean_se.push_back(error * unit(k));
    result.ess.push_back(sums.variance > 0 ? sums.variance / (error * error) : undefined);
    result.autocorrelation.push_back(autocorrelation(counts_, schedule_, k, sums.mean));
    if (std::isnan(sums.variance)) {
      result.notes.push_back(
          fmt::format("{} grows too fast, or spans too many orders of "
                      "magnitude, for its moments to be added up.",
                      result.variables[k]));
    }
  }

  void add_marginal(Posterior& result, int k) const {
    const Marginal marginal(counts_.histogram(k), counts_.standardisations()[k],
                            model_.is_discrete(k));
    for (std::size_t level = 0; level < quantile_levels.size(); ++level) {
      const double quantile = marginal.quantile(quantile_levels[level]);
      result.quantiles[level].push_back(
          sums_[k].variance == 0
              ? result.mean[k]
              : std::clamp(quantile, model_.bounds[k].low, model_.bounds[k].high));
    }
    result.histograms.push_back(marginal.histogram());
  }

  void add_groups(Posterior& result, int k) const {
    for (std::uint32_t number = 0; number < result.groups.size(); ++number) {
      const VariableSums::Group& own = sums_[k].groups[number];
      GroupAverages& group = result.groups[number];
      group.chains = own.chains;
      group.deviation.push_back(own.deviation * unit(k));
      group.square.push_back(own.square * unit(k) * unit(k));
      if (k > 0) {
        const VariableSums& before = sums_[k - 1];
        const double product =
            counts_.sum(counts_.layout().grouped(number, k - 1, Grouped::next_product)) /
                static_cast<double>(own.chains) / static_cast<double>(schedule_.steps) -
            before.mean * (sums_[k].mean + own.deviation) -
            sums_[k].mean * before.groups[number].deviation;
        group.product.push_back(product * unit(k - 1) * unit(k));
      }
    }
  }

  const SamplerModel& model_;
  const Schedule& schedule_;
  const SamplerCounts& counts_;
  double draws_;
  std::vector<VariableSums> sums_;
};

}  // namespace

VariableSums::VariableSums(const SamplerCounts& counts, const Schedule& schedule, int k) {
  const auto chains = static_cast<double>(schedule.chains);
  const auto steps = static_cast<double>(schedule.steps);
  const double early = std::floor(steps / 2);
  for (std::uint32_t number = 0; number < std::min<std::uint64_t>(chain_groups, schedule.chains);
       ++number) {
    const std::uint64_t size = (schedule.chains - number + chain_groups - 1) / chain_groups;
    const auto average = [&](Grouped what, double length) {
      return counts.sum(counts.layout().grouped(number, k, what)) / static_cast<double>(size) /
             length;
    };
    groups.push_back(
        {size, average(Grouped::first_sum, steps) + average(Grouped::second_sum, steps),
         average(Grouped::first_square, steps) + average(Grouped::second_square, steps),
         average(Grouped::second_sum, steps - early) - average(Grouped::first_sum, early),
         average(Grouped::second_square, steps - early) - average(Grouped::first_square, early)});
  }
  const GroupSpread means(groups, [](const Group& group) { return group.deviation; });
  mean = means.mean;
  for (Group& group : groups) {
    group.square += mean * (mean - 2 * group.deviation);
    group.square_drift -= 2 * mean * group.deviation_drift;
    group.deviation -= mean;
  }
  // std::max passes on a NaN in its first argument.
  variance =
      std::max(GroupSpread(groups, [](const Group& group) { return group.square; }).mean, 0.0);
  const double squares =
      std::max(counts.sum(counts.layout().mean_square(k)) - chains * mean * mean, 0.0);
  among_chains = squares / (chains - 1);
  between_groups = means.squares / (means.count - 1);
  within_groups = std::max(squares - means.squares, 0.0) / (chains - means.count);
  drift_square = counts.sum(counts.layout().drift_square(k)) / chains;
  if (!schedule.at_equilibrium && schedule.chains >= 2 * chain_groups) {
    const double within_chains =
        steps > 1 ? (variance - squares / chains) * steps / (steps - 1) : 0;
    nested_rhat =
        tallywalk::nested_rhat(between_groups * means.count / chains, within_groups, within_chains);
  }
}

Posterior summarize_chains(const SamplerModel& model, const Schedule& schedule,
                           const SamplerCounts& counts) {
  return Summary(model, schedule, counts).posterior();
}

}  // namespace tallywalk
