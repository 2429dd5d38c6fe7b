#include "host/kinds/fit/reference/peaks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/kinds/mcmc/reference/quadrature.hpp"
#include "host/numerics/budget.hpp"
#include "host/numerics/curvature.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

constexpr double impossible = Likelihood::impossible;

/// The first and the last allowance for one likelihood, and how many times the peak's cost it is.
constexpr double least_operations = 1e8;
constexpr double most_operations = 1e10;
constexpr double headroom = 20;
/// A log posterior this far below the peak's weighs nothing.
constexpr double faded = 20;
/// How many of the survey's best points are climbed from.
constexpr std::size_t maximises = 4;

/// Starts afresh until that gains nothing, because a simplex can collapse short of the peak.
Candidate summit(const Surface& surface, Candidate peak, double tolerance) {
  for (int restart = 0; restart < 10; ++restart) {
    const double before = peak.log_density;
    peak = maximise(surface, peak, 0.1, tolerance);
    if (peak.log_density - before <= 100 * tolerance) {
      break;
    }
  }
  return peak;
}

/// How near a likelihood came to explaining the counts. A change that is only costly may be
/// possible.
std::pair<std::size_t, bool> progress(const Likelihood& found) {
  return {found.explained, found.too_costly};
}

[[noreturn]] void refuse_counts(const FitModel& model, const Likelihood& furthest) {
  const Change& change = model.counts.changes[furthest.explained];
  const std::string what =
      fmt::format("the model cannot go from a count of {} to {}", change.from, change.to);
  if (furthest.fault.empty()) {
    refuse_row(*model.table, change.row, what + " with any values tried from the priors",
               change.from == 0          ? "only immigration leaves 0: add a constant to birth"
               : change.to > change.from ? "birth must be positive all the way; check the priors"
                                         : "death must be positive all the way; check the priors");
  }
  refuse_row(*model.table, change.row, fmt::format("{}: {}", what, furthest.fault),
             "write max(0, ...) for a rate that stops, or narrow the priors");
}

}  // namespace

std::vector<double> spread_position(std::size_t index, std::size_t dimensions) {
  double golden = 2;
  for (int round = 0; round < 40; ++round) {
    golden = std::pow(1 + golden, 1 / static_cast<double>(dimensions + 1));
  }
  std::vector<double> position(dimensions);
  auto step = static_cast<double>(index);
  for (double& coordinate : position) {
    step /= golden;
    const double share = std::fmod(0.5 + step, 1);
    coordinate = 2 * std::log(share / (1 - share));
  }
  return position;
}

FitPeaks::FitPeaks(const FitModel& model) : model_(model), operations_(least_operations) {
  for (; operations_ <= most_operations; operations_ *= 10) {
    std::vector<Candidate> starts = survey();
    if (starts.empty()) {
      continue;
    }
    for (Candidate& start : starts) {
      start = maximise(surface(), start, 0.5, 0.01);
    }
    peak_ = std::ranges::max(starts, {}, &Candidate::log_density);
    // A peak near the allowance may only be the edge of what could be computed.
    const double cost = likelihood(model, model.values_at(peak_.position), operations_).cost;
    if (headroom * cost <= operations_) {
      while (operations_ >= 10 * std::max(least_operations, headroom * cost)) {
        operations_ /= 10;
      }
      peak_ = summit(surface(), peak_, 1e-10 + 1e-14 * std::abs(peak_.log_density));
      return;
    }
  }
  throw RunError(fmt::format("each likelihood of this fit would cost more than {:g} operations",
                             most_operations / headroom),
                 "data", "linear rates cost little at any size; others grow with counts and gaps");
}

/// The best points of an even spread, or none if the allowance is too small for any.
std::vector<Candidate> FitPeaks::survey() const {
  const std::size_t dimensions = model_.priors.size();
  std::vector<Candidate> best;
  Likelihood furthest;
  // What is possible may be a small part of the priors' range, which takes a closer look.
  const auto points = [&] {
    return dimensions * (!best.empty() ? 32 : furthest.too_costly ? 64 : 1000);
  };
  for (std::size_t index = 0; index < points(); ++index) {
    std::vector<double> position = spread_position(index, dimensions);
    // What is affordable may lie many decades below a vague prior's usual values.
    for (double& coordinate : position) {
      coordinate *= index >= 32 * dimensions && furthest.too_costly ? 4 : 1;
    }
    const double floor = best.size() < maximises ? impossible : best.back().log_density;
    const Likelihood found = likelihood(model_, model_.values_at(position), operations_, floor);
    if (index == 0 || progress(found) > progress(furthest)) {
      furthest = found;
    }
    if (found.log > impossible) {
      best.push_back({position, found.log});
      std::ranges::stable_sort(best, std::greater(), &Candidate::log_density);
      best.resize(std::min(best.size(), maximises));
    }
  }
  if (best.empty() && !furthest.too_costly) {
    refuse_counts(model_, furthest);
  }
  return best;
}

double FitPeaks::log_density(const std::vector<double>& position, double floor) const {
  return likelihood(model_, model_.values_at(position), operations_, floor).log;
}

Surface FitPeaks::surface() const {
  return [this](const std::vector<double>& position, double floor) {
    return log_density(position, floor);
  };
}

/// The variables with room on both sides of the peak. The others get a note, and their end.
std::vector<std::size_t> FitPeaks::free_variables(MaximumLikelihood& found) const {
  std::vector<std::size_t> free;
  for (std::size_t k = 0; k < model_.priors.size(); ++k) {
    const auto moved = [&](double distance) {
      std::vector<double> position = peak_.position;
      position[k] += distance;
      return log_density(position, impossible);
    };
    const Bounds& bounds = model_.priors[k].bounds();
    const double outwards = std::copysign(5, peak_.position[k]);
    const double end = outwards < 0 ? bounds.low : bounds.high;
    if (std::isfinite(end) && moved(outwards) > peak_.log_density - 1e-6) {
      found.estimate[k] = end;
    } else if (moved(1e-7) > impossible && moved(-1e-7) > impossible) {
      free.push_back(k);
      continue;
    }
    found.notes.push_back(fmt::format(
        "The likelihood is highest at an end of the range of {}, so it has no standard error.",
        model_.variables[k]));
  }
  return free;
}

MaximumLikelihood FitPeaks::maximum_likelihood() const {
  const std::size_t count = model_.priors.size();
  MaximumLikelihood found{.estimate = model_.values_at(peak_.position),
                          .se = std::vector<double>(count, NAN),
                          .covariance = SquareMatrix(count, std::vector<double>(count, NAN)),
                          .log_likelihood = peak_.log_density,
                          .notes = model_.counts.notes};
  const std::vector<std::size_t> free = free_variables(found);
  const Curvature shape = curvature(surface(), peak_, free, 30);
  if (shape.flat) {
    found.notes.emplace_back(
        "The likelihood is flat in some direction, so the counts alone do not determine all the "
        "variables, and there are no standard errors.");
    return found;
  }
  const auto slope = [&](std::size_t k) { return model_.priors[k].slope_at(peak_.position[k]); };
  for (const std::size_t k : free) {
    for (const std::size_t l : free) {
      found.covariance[k][l] = slope(k) * slope(l) * shape.covariance(k, l);
    }
    found.se[k] = slope(k) * std::sqrt(shape.covariance(k, k));
  }
  return found;
}

/// Whether the posterior fades on the way from the peak to `values`, before a likelihood costs over
/// `operations`. Adds to `cost`.
bool FitPeaks::fades_before(std::span<const double> values, double operations, double& cost) const {
  const std::vector<double> peak = model_.values_at(peak_.position);
  // A prior may grow without bound towards the end of its range, where the peak may lie.
  const double usual_prior =
      std::min(model_.log_prior(peak),
               model_.log_prior(model_.values_at(std::vector<double>(peak.size(), 0.0))));
  std::vector<double> between(peak.size());
  for (double near = 0, far = 1; far - near > far / 16;) {
    const double share = (near + far) / 2;
    // Far out, a low density has more room.
    double log_room = 0;
    for (std::size_t k = 0; k < peak.size(); ++k) {
      between[k] = std::lerp(peak[k], values[k], share);
      log_room += std::log1p(std::abs(between[k] - peak[k]) / model_.priors[k].slope_at(0));
    }
    const double floor =
        peak_.log_density + usual_prior - faded - model_.log_prior(between) - log_room;
    const Likelihood found = likelihood(model_, between, operations, floor);
    cost += found.cost;
    if (!found.too_costly && found.log == impossible) {
      return true;
    }
    (found.too_costly ? far : near) = share;
  }
  return false;
}

/// Spends more than the allowance on values that the posterior may reach.
Likelihood FitPeaks::where_it_matters(std::span<const double> values, double floor) const {
  double cost = 0;
  for (int factor = 1; factor * operations_ <= most_operations; factor *= 10) {
    const double operations = factor * operations_;
    Likelihood found = likelihood(model_, values, operations, floor);
    cost += found.cost;
    if (!found.too_costly || fades_before(values, operations, cost)) {
      found.cost = cost;
      return found;
    }
  }
  throw RunError(
      fmt::format("the posterior reaches towards {} = {:g}, whose likelihood would cost "
                  "more than {:g} operations",
                  fmt::join(model_.variables, ", "), fmt::join(values, ", "), most_operations),
      "priors", "the counts do not rule out such fast rates, so let the priors do it");
}

double FitPeaks::log_posterior(std::span<const double> values) const {
  const double prior = model_.log_prior(values);
  return prior == impossible ? prior : prior + where_it_matters(values, impossible).log;
}

void FitPeaks::ease(std::span<double> values) const {
  const std::vector<double> peak = model_.values_at(peak_.position);
  const double cheap = 2 * operations_ / headroom;
  // So many halvings reach the peak from any double.
  for (int left = 2100; left > 0 && likelihood(model_, values, cheap).too_costly; --left) {
    std::ranges::transform(peak, values, values.begin(),
                           [](double a, double b) { return std::midpoint(a, b); });
  }
}

// The density of the positions has a proper peak even where that of the values is flat, or highest
// at an end.
PosteriorShape FitPeaks::posterior_shape() const {
  const Surface density = [this](const std::vector<double>& position, double) {
    double log = log_posterior(model_.values_at(position));
    for (std::size_t k = 0; k < position.size(); ++k) {
      log += std::log(model_.priors[k].slope_at(position[k]));
    }
    return std::isnan(log) ? impossible : log;
  };
  std::vector<double> inside = peak_.position;
  std::vector<std::size_t> all(inside.size());
  for (std::size_t k = 0; k < inside.size(); ++k) {
    inside[k] = std::clamp(inside[k], -20.0, 20.0);
    all[k] = k;
  }
  Candidate peak =
      std::ranges::max(Candidate{peak_.position, density(peak_.position, impossible)},
                       Candidate{inside, density(inside, impossible)}, {}, &Candidate::log_density);
  peak = summit(density, peak, 1e-4);
  PosteriorShape shape{model_.values_at(peak.position), curvature(density, peak, all, 2).axes};
  for (std::vector<double>& axis : shape.axes) {
    for (const std::size_t k : all) {
      axis[k] *= model_.priors[k].slope_at(peak.position[k]);
    }
  }
  return shape;
}

TargetMoments FitPeaks::posterior_moments() const {
  const std::size_t count = model_.priors.size();
  if (count > 2) {
    throw RunError("only a posterior in one or two unknowns has an exact reference");
  }
  constexpr double operations = 4e9;
  constexpr double overhead = 1e4;
  Budget budget(operations, RunError("the quadrature would cost too much for this likelihood"));
  const PosteriorShape shape = posterior_shape();
  const Likelihood typical = likelihood(model_, shape.centre, operations_);
  // Points further below the centre than this weigh nothing, and are given up early.
  const double floor = typical.log + model_.log_prior(shape.centre) - 100;
  const auto log_density = [&](const Pair& x) {
    const std::span<const double> values(x.data(), count);
    const double prior = model_.log_prior(values);
    const Likelihood found = where_it_matters(values, floor - prior);
    budget.spend(found.cost);
    return prior + found.log;
  };
  std::vector<Bounds> bounds(count);
  std::ranges::transform(model_.priors, bounds.begin(), &Prior::bounds);
  UnconstrainedDensity density(log_density, bounds, operations / (typical.cost + overhead));
  const Pair centre = {shape.centre[0], count == 2 ? shape.centre[1] : 0};
  return integrate(density, survey_from(density, centre), count == 1 ? 1e-8 : 1e-3);
}

MaximumLikelihood maximum_likelihood(const Fit& fit) {
  const FitModel model(fit);
  return FitPeaks(model).maximum_likelihood();
}

}  // namespace tallywalk
