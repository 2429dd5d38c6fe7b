#include "host/kinds/fit/reference/posterior_moments.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "host/kinds/fit/reference/search.hpp"
#include "host/kinds/mcmc/reference/quadrature.hpp"
#include "host/numerics/transform.hpp"

namespace tallywalk {
namespace {

/// The quadrature may spend this much, and each node costs the overhead besides its likelihood.
constexpr double quadrature_operations = 2e10;
constexpr double node_overhead = 3e4;
/// A node whose density is this far below the peak's weighs nothing, and is given up early.
constexpr double negligible_depth = 60;

/// Returns positions that an integral must not overlook: the peaks of the posterior with the
/// highest first, a survey of the priors' range, and the places where a prior's mass is gathered.
std::vector<Candidate> landmarks(const LikelihoodFunction& likelihood) {
  const FitModel& model = likelihood.model();
  const Surface estimate = [&](const std::vector<double>& position, double floor) {
    const std::vector<double> values = model.values_at(position);
    double log = model.log_prior(values);
    for (std::size_t k = 0; k < position.size(); ++k) {
      log += std::log(model.priors[k].slope_at(position[k]));
    }
    return std::isfinite(log)
               ? log + likelihood(values, {.floor = floor - log, .may_estimate = true}).log
               : Likelihood::impossible;
  };
  const std::vector<Candidate> survey = spread_survey(estimate, model.priors.size(), 512);
  std::vector<Candidate> points = local_maxima(estimate, survey, 16);
  const std::size_t peaks = points.size();
  points.insert(points.end(), survey.begin(), survey.end());
  for (std::size_t k = 0; k < model.priors.size(); ++k) {
    for (const SingularEnd& end : model.singular_ends[k]) {
      for (std::size_t peak = 0; peak < peaks; ++peak) {
        Candidate moved = points[peak];
        moved.position[k] = model.priors[k].position_of(end.end + end.offset);
        points.push_back(std::move(moved));
      }
    }
  }
  return points;
}

/// Centres the grid on the highest peak that is not the mass gathered at a singular end, in whose
/// units the moments would overflow.
Survey survey_of(const FitModel& model, UnconstrainedDensity& density, std::vector<Pair> probes) {
  const auto gathered = std::ranges::stable_partition(probes, [&](const Pair& x) {
    for (std::size_t k = 0; k < model.priors.size(); ++k) {
      for (const SingularEnd& end : model.singular_ends[k]) {
        if ((x[k] - end.end) / end.offset < 60) {
          return false;
        }
      }
    }
    return true;
  });
  Survey found = survey_from(density, probes[0], {probes.begin(), gathered.begin()});
  for (const Pair& x : gathered) {
    const Pair position = density.unconstrained(x);
    found.probes.push_back({position, density.log_density(position)});
  }
  return found;
}

}  // namespace

TargetMoments posterior_moments(const LikelihoodPeak& peak,
                                const std::vector<std::vector<double>>& draws) {
  const FitModel& model = peak.likelihood().model();
  const std::size_t count = model.priors.size();
  if (count > 2) {
    throw RunError("only a posterior in one or two unknowns has an exact reference");
  }
  const std::vector<Candidate> points = landmarks(peak.likelihood());
  if (points.empty()) {
    throw RunError("the quadrature found no point where the posterior is positive");
  }
  std::vector<Pair> probes;
  const auto add_probe = [&](const std::vector<double>& values) {
    probes.push_back({values[0], count == 2 ? values[1] : 0});
  };
  for (const Candidate& point : points) {
    add_probe(model.values_at(point.position));
  }
  std::ranges::for_each(draws, add_probe);
  std::vector<Bounds> bounds(count);
  std::ranges::transform(model.priors, bounds.begin(), &Prior::bounds);
  // The floor applies to the density that is integrated, and not to that of the values, which a
  // vague prior makes enormous where it has little mass.
  const auto log_weight = [&](std::span<const double> values) {
    double log = model.log_prior(values);
    for (std::size_t k = 0; k < count; ++k) {
      const ConstrainingTransform transform(bounds[k]);
      log += transform.log_jacobian(transform.inverse(values[k]));
    }
    return log;
  };
  const std::vector<double> centre = model.values_at(points[0].position);
  const Likelihood typical = peak.likelihood_above(centre, Likelihood::impossible);
  const double floor = typical.log + log_weight(centre) - negligible_depth;
  std::atomic<std::uint64_t> spent = 0;
  const auto log_density = [&](const Pair& x) {
    const std::span<const double> values(x.data(), count);
    const double needed = floor - log_weight(values);
    if (!(needed < (model.observe ? typical.log + 1000 : 0))) {
      return Likelihood::impossible;
    }
    const Likelihood found = peak.likelihood_above(values, needed);
    spent += static_cast<std::uint64_t>(found.cost);
    if (static_cast<double>(spent) > quadrature_operations) {
      throw RunError("the quadrature would cost too much for this likelihood");
    }
    return model.log_prior(values) + found.log;
  };
  UnconstrainedDensity density(log_density, bounds,
                               quadrature_operations / (typical.cost + node_overhead));
  return integrate(density, survey_of(model, density, probes), count == 1 ? 1e-8 : 1e-3);
}

}  // namespace tallywalk
