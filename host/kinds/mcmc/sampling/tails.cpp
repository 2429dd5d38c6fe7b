#include "host/kinds/mcmc/sampling/tails.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/base/cancellation.hpp"
#include "host/kinds/mcmc/sampling/evaluate_points.hpp"
#include "host/kinds/mcmc/sampling/make_plan.hpp"
#include "host/kinds/mcmc/sampling/marginal_tail.hpp"

namespace tallywalk {
namespace {

/// A tail that falls as a lower power than this makes a variance converge too slowly to be judged.
constexpr double least_tail_index = 3;

/// Beyond `start`, the chance of a distance falls as the distance to the power of minus `index`.
struct Tail {
  double start = 0;
  double index = INFINITY;
};

/// Hill's estimate from at least `count` of the draws that lie farthest from `centre`.
Tail tail_of(const RealHistogram& histogram, double centre, double count) {
  const auto& [edges, counts] = histogram;
  double taken = 0;
  double logs = 0;
  Tail tail;
  for (std::size_t low = 0, high = counts.size(); low < high && taken < count;) {
    const bool is_low = centre - edges[low + 1] > edges[high - 1] - centre;
    const std::size_t bin = is_low ? low++ : --high;
    tail.start = is_low ? centre - edges[bin + 1] : edges[bin] - centre;
    taken += static_cast<double>(counts[bin]);
    logs +=
        static_cast<double>(counts[bin]) * std::log(tail.start + (edges[bin + 1] - edges[bin]) / 2);
  }
  if (tail.start > 0) {
    tail.index = taken / (logs - taken * std::log(tail.start));
  }
  return tail;
}

/// Chains visit a heavy tail too seldom, so their draws overstate its index. This reads each
/// column's index from the density itself, far out along one variable at a time with the others at
/// their means. A variable's own index is also read from its marginal.
class TailProbe {
 public:
  TailProbe(const SamplerModel& model, const Posterior& sample)
      : model_(model), sample_(sample), indices_(sample.mean.size(), INFINITY) {
    // A fit's likelihood may take very long so far out.
    if (!model.has_density() || model.particles) {
      return;
    }
    const kernels::SamplerPlan& plan = plan_.emplace(constrained_plan(model));
    for (int variable = 0; variable < model.size(); ++variable) {
      check_cancellation();
      probe(plan, variable, model.bounds[variable].low);
      probe(plan, variable, model.bounds[variable].high);
    }
  }

  /// It is infinite where there is no density, or no mass that far out.
  double index(int column) {
    // Each marginal costs some thousands of densities for each variable.
    constexpr int most_marginal_lines = 400;
    if (!plan_ || column >= model_.size() || sample_.covariance.empty() ||
        marginal_lines_ >= most_marginal_lines) {
      return indices_[column];
    }
    marginal_lines_ += model_.size();
    return std::min(indices_[column], marginal_tail_index(model_, plan_->density, sample_, column));
  }

 private:
  /// Pairs of distances in sds, from the farthest. The nearer ones serve a column that overflows.
  static constexpr std::array reaches = {1e5, 1e6, 1e3, 3e3, 30.0, 90.0};
  static constexpr std::size_t count = reaches.size();

  /// Goes towards an infinite `end`, or comes ever closer to a finite one.
  void probe(const kernels::SamplerPlan& plan, int variable, double end) {
    std::vector<double> points;
    for (int k = 0; k < model_.size(); ++k) {
      points.insert(points.end(), count, sample_.mean[k]);
    }
    const double origin = std::isinf(end) ? sample_.mean[variable] : end;
    double* const x = &points[variable * count];
    for (std::size_t n = 0; n < count; ++n) {
      x[n] = origin + (std::isinf(end) ? std::copysign(sample_.sd[variable], end) * reaches[n]
                                       : (sample_.mean[variable] - end) / reaches[n]);
    }
    // The mass in a given ratio of distances is the density times the distance.
    std::vector<double> log_masses = evaluate_points(plan.density, points, count);
    for (std::size_t n = 0; n < count; ++n) {
      log_masses[n] += std::log(std::abs(x[n] - origin));
    }
    const std::vector<double> columns =
        plan.report.results.empty() ? points : evaluate_points(plan.report, points, count);
    for (std::size_t k = 0; k < indices_.size(); ++k) {
      indices_[k] = std::min(indices_[k], index_along(&columns[k * count], log_masses, k));
    }
  }

  double index_along(const double* values, const std::vector<double>& log_masses,
                     std::size_t k) const {
    for (std::size_t n = 0; n < count; n += 2) {
      const double near = std::abs(values[n] - sample_.mean[k]);
      const double far = std::abs(values[n + 1] - sample_.mean[k]);
      if (std::isfinite(far)) {
        const double index = (log_masses[n] - log_masses[n + 1]) / std::log(far / near);
        const bool is_in_tail = near > 4 * sample_.sd[k] && far > 1.5 * near;
        return is_in_tail && std::isfinite(index) ? index : INFINITY;
      }
    }
    return INFINITY;
  }

  const SamplerModel& model_;
  const Posterior& sample_;
  std::vector<double> indices_;
  std::optional<kernels::SamplerPlan> plan_;
  int marginal_lines_ = 0;
};

}  // namespace

std::string heavy_tail_objection(const ChainEvidence& run) {
  const Posterior& sample = run.posterior;
  const double draws =
      static_cast<double>(run.schedule.chains) * static_cast<double>(run.schedule.steps);
  const double most_extreme = std::max(100.0, std::sqrt(draws));
  std::optional<TailProbe> probe;
  for (int k = 0; k < std::ssize(run.sums); ++k) {
    const Tail tail = tail_of(sample.histograms[k], sample.mean[k], most_extreme);
    const double share = std::pow(tail.start / sample.sd[k], 2) * most_extreme / draws;
    if (run.counts.pilot().columns[k].is_discrete || run.model.light_tailed.contains(k) ||
        tail.start <= 4 * sample.sd[k] || share <= 0.02) {
      continue;
    }
    if (!probe) {
      probe.emplace(run.model, sample);
    }
    if (const double index = std::min(tail.index, probe->index(k)); index < least_tail_index) {
      return fmt::format(
          "{} has tails that fall only as a power of {:.1f}, so its sd may not exist and no run "
          "can show its error; use its quantiles, or its logarithm",
          sample.variables[k], index);
    }
  }
  return {};
}

}  // namespace tallywalk
