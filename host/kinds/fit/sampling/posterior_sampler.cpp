#include "host/kinds/fit/sampling/posterior_sampler.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace tallywalk {
namespace {

std::vector<double> point_of(const Points& points, std::size_t chain, std::size_t size) {
  std::vector<double> point(size);
  for (std::size_t k = 0; k < size; ++k) {
    point[k] = points(k, chain);
  }
  return point;
}

}  // namespace

PosteriorSampler::PosteriorSampler(const FitModel& model, LogLikelihood estimate,
                                   LogLikelihood exact, kernels::StreamKey key)
    : model_(model),
      estimate_(std::move(estimate)),
      exact_(std::move(exact)),
      key_(key),
      coordinates_(model) {}

const TemperedSample& PosteriorSampler::pilot() const {
  shared_.run_once([&] { sample_ = temper(model_, coordinates_, estimate_, exact_, key_); });
  return *sample_;
}

// Values whose likelihood is under e^-40 of the evidence hold less than e^-40 of the posterior, so
// their likelihood is given up early. Far in the priors' tails, the floor rises in step.
double PosteriorSampler::log_posterior(std::span<const double> values) const {
  const double log_prior = model_.log_prior(values);
  if (!std::isfinite(log_prior)) {
    return -std::numeric_limits<double>::infinity();
  }
  Eigen::VectorXd scores(values.size());
  const double log_rarity = coordinates_.map(Coordinates::scores, values, scores) - log_prior;
  const double excess = std::fmax(0, log_rarity - 3 * static_cast<double>(values.size()));
  return log_prior + exact_(values, pilot().log_evidence - 40 + excess).log;
}

// The likelihood costs most where it is far too low for a move to be accepted. So a move must first
// pass a Metropolis test on this function, which is 0 wherever the estimate is as high as at some
// particle. That is delayed acceptance, which leaves the posterior as it is.
double PosteriorSampler::log_screen(std::span<const double> values) const {
  constexpr double deepest = -7;
  const std::optional<double>& level = pilot().least_estimate;
  if (!level || !std::isfinite(*level) || !std::isfinite(model_.log_prior(values))) {
    return 0;
  }
  return std::clamp((estimate_(values, *level + 2 * deepest).log - *level) / 2, deepest, 0.0);
}

void PosteriorSampler::propose(const Points& from, const Points& noise,
                               const PointBlock<double>& to, std::span<double> log_ratio) const {
  const Mixture& mixture = pilot().proposal;
  const std::size_t size = model_.priors.size();
  std::vector<double> there(size);
  for (std::size_t chain = 0; chain < from.count; ++chain) {
    const std::vector<double> here = point_of(from, chain, size);
    log_ratio[chain] = mixture.propose(here, point_of(noise, chain, Mixture::normals(size)), there);
    if (std::isfinite(log_ratio[chain])) {
      const double gain = log_screen(there) - log_screen(here);
      const double uniform =
          std::erfc(noise(Mixture::normals(size), chain) / std::numbers::sqrt2) / 2;
      log_ratio[chain] = uniform <= std::exp(gain) ? log_ratio[chain] - gain : NAN;
    }
    // The chains take a ratio that is not finite for a fault, and this one is as sure to reject.
    if (!std::isfinite(log_ratio[chain])) {
      there = here;
      log_ratio[chain] = -1e300;
    }
    for (std::size_t k = 0; k < size; ++k) {
      to(k, chain) = there[k];
    }
  }
}

Metropolis PosteriorSampler::chains() const {
  const std::size_t size = model_.priors.size();
  const DensityFunction density = [this, size](const Points& points, std::span<double> logs) {
    // Each item takes about a tenth of a millisecond, or more.
    const auto each = static_cast<std::size_t>(1 + 1e6 / (pilot().cost + 3e4));
    for_each_shared((points.count + each - 1) / each, [&](std::size_t item) {
      for (std::size_t chain = item * each;
           chain < std::min<std::size_t>(points.count, (item + 1) * each); ++chain) {
        logs[chain] = log_posterior(point_of(points, chain, size));
      }
    });
  };
  Metropolis chains{model_.variables, density,
                    ProposalFunction{Mixture::normals(size) + 1,
                                     std::bind_front(&PosteriorSampler::propose, this)}};
  for (const Prior& prior : model_.priors) {
    chains.bounds[prior.name()] = prior.bounds();
  }
  return chains;
}

}  // namespace tallywalk
