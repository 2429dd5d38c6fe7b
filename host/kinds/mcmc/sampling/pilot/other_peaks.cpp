#include "host/kinds/mcmc/sampling/pilot/other_peaks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/formula/concavity.hpp"
#include "host/kinds/mcmc/sampling/pilot/search.hpp"

namespace tallywalk {
namespace {

/// The draws of one peak, each of which ends with its log density.
struct PeakDraws {
  explicit PeakDraws(const Eigen::MatrixXd& draws)
      : size(draws.cols() - 1),
        lowest(draws.colwise().minCoeff()),
        highest(draws.colwise().maxCoeff()),
        mean(draws.colwise().mean()),
        sd((draws.rowwise() - mean.matrix().transpose()).colwise().stableNorm() /
           std::sqrt(draws.rows())) {}

  /// Up to a constant, this is the mean log density plus the log of the volume that the draws
  /// cover.
  double log_mass() const { return mean[size] + sd.head(size).log().sum(); }

  bool is_far_from(const Eigen::ArrayXd& point) const {
    const Eigen::ArrayXd margin = (highest - lowest) / 4;
    return (point < lowest - margin || point > highest + margin).head(size).any();
  }

  Eigen::Index size;
  Eigen::ArrayXd lowest;
  Eigen::ArrayXd highest;
  Eigen::ArrayXd mean;
  Eigen::ArrayXd sd;
};

/// Whether the density falls well below that of the `other` peak on the straight way to it.
bool has_valley(const Formula& density, const PeakDraws& own, const PeakDraws& other) {
  constexpr int points = 64;
  for (int k = 1; k < points; ++k) {
    const Eigen::ArrayXd point = own.mean + (other.mean - own.mean) * k / points;
    if (!(density({point.data(), point.data() + own.size}) > other.mean[own.size] - 2)) {
      return true;
    }
  }
  return false;
}

/// A peak matters if it would add a twentieth to a variance. The mass of a short run is uncertain,
/// so this is well under the fifth that would make an sd a tenth too small.
bool matters(const PeakDraws& own, const PeakDraws& other) {
  const double distance = ((other.mean - own.mean) / own.sd).head(own.size).abs().maxCoeff();
  return other.log_mass() - own.log_mass() + 2 * std::log(distance) > std::log(0.05);
}

std::string missed_peak(const std::string& evidence) {
  return evidence +
         ", so they miss one of its separate peaks; spread initial over all peaks, or sample each "
         "alone with bounds";
}

}  // namespace

std::string look_for_other_peaks(const SamplerModel& model, kernels::SamplerPlan plan,
                                 const Observation& seen, int count, SharedWork& workers) {
  // A function may be very slow, and a proposal of whole numbers is not meant to leave them.
  const auto is_discrete = [](const Update& line) {
    return info(line.law.distribution).is_discrete;
  };
  if (!model.density || is_concave(*model.density, model.bounds) ||
      std::ranges::any_of(model.statements, is_discrete)) {
    return {};
  }
  const int size = model.size();
  const PeakDraws own(seen.draws);
  const auto place = [&](const Eigen::ArrayXd& point) {
    return model.describe({point.data(), point.data() + size});
  };
  // A peak may be too narrow for the proposal to move in it, but then it matters only if it is
  // high.
  const double typical = quantile_of(seen.draws.col(size), 0.25);
  add_searched_starts(plan);
  for (std::size_t group = 1; group < kernels::chain_groups && model.statements.empty();
       group += 2) {
    const Eigen::ArrayXd point = Eigen::ArrayXd::Map(&plan.starts[group * (size + 1)], size + 1);
    if (own.is_far_from(point) && point[size] > typical) {
      return missed_peak(
          fmt::format("the density is as high at {} as where the chains are", place(point)));
    }
  }
  constexpr int snapshots = 32;
  PilotChains chains(std::move(plan), count, workers);
  const std::uint64_t interval = std::max<std::uint64_t>(seen.end / snapshots / 2, 2);
  chains.advance(snapshots * interval);
  Eigen::MatrixXd draws(snapshots * count, size + 1);
  for (int k = 0; k < snapshots; ++k) {
    chains.advance(interval);
    draws.middleRows(k * count, count) = chains.read(0, size + 1);
  }
  for (int chain = 1; chain < count; chain += 2) {
    const PeakDraws other(draws(Eigen::seqN(chain, snapshots, count), Eigen::indexing::all));
    if (own.is_far_from(other.mean) && matters(own, other) &&
        has_valley(*model.density, own, other)) {
      return missed_peak(
          fmt::format("the target has mass near {}, where the chains never go", place(other.mean)));
    }
  }
  return {};
}

}  // namespace tallywalk
