#include "host/kinds/fit/sampling/normal_scores.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>

#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

struct DensityNode {
  double place;
  double log_density;
};

/// Walks from `start` until the mass ahead is negligible, in steps over which the log density
/// changes little. The sign of the first `step` is the direction.
std::vector<DensityNode> walk(const std::function<double(double)>& log_density, double start,
                              double step, double longest_step) {
  std::vector<DensityNode> nodes = {{start, log_density(start)}};
  double largest_mass = -std::numeric_limits<double>::infinity();
  for (int trial = 0; trial < 100'000; ++trial) {
    const DensityNode last = nodes.back();
    const DensityNode next{last.place + step, log_density(last.place + step)};
    if (next.place == last.place) {
      break;
    }
    if (!(std::abs(next.log_density - last.log_density) < 0.2)) {
      step /= 2;
      continue;
    }
    nodes.push_back(next);
    const double mass = next.log_density + std::log(std::abs(step));
    largest_mass = std::max(largest_mass, mass);
    if (mass < largest_mass - 30) {
      break;
    }
    step = std::clamp(1.2 * step, -longest_step, longest_step);
  }
  return nodes;
}

/// Returns the index of the segment of `knots` that holds x, or of the nearest one.
std::size_t segment_of(const std::vector<double>& knots, double x) {
  return std::upper_bound(knots.begin() + 1, knots.end() - 1, x) - knots.begin() - 1;
}

}  // namespace

NormalScores::NormalScores(const FitModel& model, std::size_t unknown)
    : transform_(model.priors[unknown].bounds()) {
  const Prior& prior = model.priors[unknown];
  const auto log_density = [&](double u) {
    return model.log_prior(unknown, transform_.value(u)) + transform_.log_jacobian(u);
  };
  const double start = transform_.inverse(prior.value_at(0));
  const double step = transform_.inverse(prior.value_at(1e-3)) - start;
  // A longer step could pass over the mass that is gathered at a singular end.
  const double longest = model.singular_ends[unknown].empty() ? INFINITY : 0.5;
  std::vector<DensityNode> nodes = walk(log_density, start, -step, longest);
  std::ranges::reverse(nodes);
  const std::vector<DensityNode> above = walk(log_density, start, step, longest);
  nodes.insert(nodes.end(), above.begin() + 1, above.end());

  const double highest = std::ranges::max(nodes, {}, &DensityNode::log_density).log_density;
  std::vector<double> below(nodes.size());
  for (std::size_t k = 1; k < nodes.size(); ++k) {
    const double middle = std::midpoint(nodes[k - 1].log_density, nodes[k].log_density);
    below[k] = below[k - 1] + (nodes[k].place - nodes[k - 1].place) * std::exp(middle - highest);
  }
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    if (const double share = below[k] / below.back(); share > 1e-10 && share < 1 - 1e-10) {
      const double score = -std::numbers::sqrt2 * boost::math::erfc_inv(2 * share);
      if (scores_.empty() || score > scores_.back() + 0.02) {
        unconstrained_.push_back(nodes[k].place);
        scores_.push_back(score);
      }
    }
  }
  if (scores_.size() < 2) {
    throw InputError("the prior of " + prior.name() + " is too narrow for a double", "priors",
                     "fix its value under [parameters]");
  }
}

Mapped NormalScores::score_of(double value) const {
  const double u = transform_.inverse(value);
  const std::size_t k = segment_of(unconstrained_, u);
  const double slope = (scores_[k + 1] - scores_[k]) / (unconstrained_[k + 1] - unconstrained_[k]);
  return {scores_[k] + slope * (u - unconstrained_[k]),
          std::log(slope) - transform_.log_jacobian(u)};
}

double NormalScores::value_at(double score) const {
  const std::size_t k = segment_of(scores_, score);
  const double share = (score - scores_[k]) / (scores_[k + 1] - scores_[k]);
  return transform_.value(std::lerp(unconstrained_[k], unconstrained_[k + 1], share));
}

}  // namespace tallywalk
