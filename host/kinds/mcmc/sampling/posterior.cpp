#include "host/kinds/mcmc/sampling/posterior.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/base/cancellation.hpp"
#include "host/kinds/mcmc/sampling/convergence.hpp"
#include "host/kinds/mcmc/sampling/marginal.hpp"

namespace tallywalk {
namespace {

class Summary {
 public:
  Summary(const SamplerModel& model, const Schedule& schedule, const SamplerCounts& counts)
      : model_(model),
        schedule_(schedule),
        counts_(counts),
        words_(counts.layout()),
        draws_(static_cast<double>(schedule.chains) * static_cast<double>(schedule.steps)),
        product_chains_(words_.columns.is_small() || counts.pilot().is_from_first_version
                            ? schedule.chains
                            : schedule.detailed_chains()) {
    for (int k = 0; k < words_.columns.reported; ++k) {
      sums_.emplace_back(counts, schedule, k);
    }
  }

  Posterior posterior(bool own_moves) const {
    Posterior result;
    result.variables = model_.reported_names();
    result.draws = counts_.draws(result.variables, schedule_.kept_length());
    result.warmup = schedule_.warmup;
    result.steps = schedule_.steps;
    result.thin = schedule_.thin;
    result.diagnostics = diagnose(result.draws);
    result.notes = result.diagnostics.notes;
    result.groups.resize(sums_[0].groups.size());
    for (int k = 0; k < words_.columns.reported; ++k) {
      add_moments(result, k);
      add_marginal(result, k);
      add_groups(result, k);
      result.diagnostics.nested_rhat[k] = sums_[k].nested_rhat;
      check_cancellation();
    }
    if (model_.has_density()) {
      result.acceptance_rate = counts_.sum(words_.accepted()) / draws_;
    }
    result.divergences = counts_.sum(words_.divergences()) / draws_;
    result.leapfrog_steps = counts_.pilot().leapfrog_steps;
    result.proposal_covariance = counts_.pilot().proposal_covariance;
    if (schedule_.thin > 1 && schedule_.keep > 0) {
      result.notes.push_back(
          fmt::format("The kept chains, and so the diagnostics, have one draw in {}; thin = 1 "
                      "keeps all. The other summaries use every draw.",
                      schedule_.thin));
    }
    result.convergence = judge_convergence({model_, schedule_, counts_, sums_, result, own_moves});
    return result;
  }

 private:
  double unit(int k) const { return 1 / counts_.pilot().columns[k].standardisation.inverse_unit; }

  /// The covariance of z_t and z_(t + lag) over the detailed chains, about `mean`.
  double autocovariance(int k, int lag, double mean) const {
    const std::uint64_t chains =
        counts_.pilot().is_from_first_version
            ? std::min<std::uint64_t>(schedule_.chains, kernels::least_detailed_chains)
            : schedule_.detailed_chains();
    const auto pairs = static_cast<double>(chains) * static_cast<double>(schedule_.steps - lag);
    const double products = counts_.sum(words_.lag_product(k, lag));
    return (products - mean * counts_.sum(words_.lag_sum(k, lag))) / pairs + mean * mean;
  }

  std::vector<double> autocorrelation(int k) const {
    std::vector<double> result(max_lag + 1, undefined);
    const double variance = autocovariance(k, 0, sums_[k].mean);
    for (int lag = 0; lag <= max_lag && static_cast<std::uint64_t>(lag) < schedule_.steps; ++lag) {
      result[lag] = variance > 0 ? autocovariance(k, lag, sums_[k].mean) / variance : undefined;
    }
    return result;
  }

  /// For j <= k. Where only the detailed chains have cross products, their correlation is scaled by
  /// the standard deviations of all chains.
  double covariance(int j, int k) const {
    double product = sums_[k].variance;
    if (j != k && product_chains_ == schedule_.chains) {
      product = counts_.sum(words_.product(j, k)) / draws_ - sums_[j].mean * sums_[k].mean;
    } else if (j != k) {
      const double count = draws_ / static_cast<double>(schedule_.chains) * product_chains_;
      const double first = counts_.sum(words_.lag_sum(j, 0)) / 2 / count;
      const double second = counts_.sum(words_.lag_sum(k, 0)) / 2 / count;
      const double own = autocovariance(j, 0, first) * autocovariance(k, 0, second);
      product = (counts_.sum(words_.product(j, k)) / count - first * second) *
                (own > 0 ? std::sqrt(sums_[j].variance * sums_[k].variance / own) : 1);
    }
    return product * draws_ / (draws_ - 1) * unit(j) * unit(k);
  }

  /// The standard error of a mean, in standardised units. The spread between a few chains is too
  /// uncertain, so their autocorrelation gives it if all their draws are kept.
  double mean_error(const Posterior& result, int k) const {
    const double from_draws = result.diagnostics.mcse_mean[k] / unit(k);
    const bool has_all_draws = schedule_.keep == schedule_.chains && schedule_.thin == 1 &&
                               !counts_.pilot().is_from_first_version && from_draws > 0;
    if (schedule_.chains == 1 || (schedule_.chains < few_chains && has_all_draws)) {
      return from_draws;
    }
    const double spread =
        counts_.pilot().groups_share_starts ? sums_[k].between_groups : sums_[k].among_chains;
    return std::sqrt(spread / static_cast<double>(schedule_.chains));
  }

  void add_moments(Posterior& result, int k) const {
    const ColumnSums& sums = sums_[k];
    result.mean.push_back(counts_.pilot().columns[k].standardisation.centre + sums.mean * unit(k));
    result.sd.push_back(std::sqrt(sums.variance * draws_ / (draws_ - 1)) * unit(k));
    if (!words_.columns.is_large()) {
      std::vector<double>& row = result.covariance.emplace_back();
      for (int j = 0; j < words_.columns.reported; ++j) {
        row.push_back(covariance(std::min(j, k), std::max(j, k)));
      }
    }
    const double error = mean_error(result, k);
    result.mean_se.push_back(error * unit(k));
    result.ess.push_back(sums.variance > 0 ? sums.variance / (error * error) : undefined);
    result.autocorrelation.push_back(autocorrelation(k));
    if (std::isnan(sums.variance)) {
      result.notes.push_back(
          fmt::format("{} is undefined, grows too fast, or spans too many orders of magnitude, for "
                      "its moments to be added up.",
                      result.variables[k]));
    }
  }

  void add_marginal(Posterior& result, int k) const {
    const Marginal marginal(counts_.histogram(k), counts_.pilot().columns[k], model_.support(k));
    for (std::size_t level = 0; level < quantile_levels.size(); ++level) {
      result.quantiles[level].push_back(
          sums_[k].variance == 0 ? result.mean[k] : marginal.quantile(quantile_levels[level]));
    }
    result.histograms.push_back(marginal.histogram(words_.columns.is_large() ? 64 : 256));
  }

  void add_groups(Posterior& result, int k) const {
    for (std::uint32_t number = 0; number < result.groups.size(); ++number) {
      const ColumnSums::Group& own = sums_[k].groups[number];
      GroupAverages& group = result.groups[number];
      group.chains = own.chains;
      group.deviation.push_back(own.deviation * unit(k));
      group.square.push_back(own.square * unit(k) * unit(k));
      if (k > 0 && !words_.columns.is_large()) {
        const ColumnSums& before = sums_[k - 1];
        const std::uint64_t chains =
            (product_chains_ - number + kernels::chain_groups - 1) / kernels::chain_groups;
        const double product =
            counts_.sum(words_.grouped(number, k - 1, kernels::Grouped::next_product)) /
                static_cast<double>(chains) / static_cast<double>(schedule_.steps) -
            before.mean * (sums_[k].mean + own.deviation) -
            sums_[k].mean * before.groups[number].deviation;
        group.product.push_back(product * unit(k - 1) * unit(k));
      }
    }
  }

  const SamplerModel& model_;
  const Schedule& schedule_;
  const SamplerCounts& counts_;
  kernels::TallyWords words_;
  double draws_;
  /// The number of chains that added up cross products.
  std::uint64_t product_chains_;
  std::vector<ColumnSums> sums_;
};

}  // namespace

Posterior summarize_chains(const SamplerModel& model, const Schedule& schedule,
                           const SamplerCounts& counts, bool own_moves) {
  return Summary(model, schedule, counts).posterior(own_moves);
}

}  // namespace tallywalk
