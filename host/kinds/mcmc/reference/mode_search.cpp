// Finds the highest peak of a density, and the axes along which it is about a standard normal.
#include <algorithm>
#include <cmath>

#include "host/kinds/mcmc/reference/branch_and_bound.hpp"
#include "host/kinds/mcmc/reference/unconstrained_density.hpp"
#include "host/numerics/nelder_mead.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

[[noreturn]] void refuse_without_peak() {
  throw RunError("the quadrature found no peak, so the density may be improper");
}

/// Powers of ten, and the formula's own constants, near which its features tend to lie.
std::vector<double> guesses(const UnconstrainedDensity& density, const Formula& formula, int k) {
  constexpr std::size_t most_constants = 12;
  if (k >= density.size()) {
    return {0};
  }
  std::vector<double> constants;
  for (const Node& node : formula.nodes()) {
    if (node.op == Op::constant && constants.size() < most_constants &&
        std::ranges::count(constants, node.value) == 0) {
      constants.push_back(node.value);
    }
  }
  std::vector<double> positions = {0};
  for (const double sign : {1.0, -1.0}) {
    for (const double constant : constants) {
      positions.push_back(density.transform(k).inverse(sign * constant));
    }
    for (const double power : {-30, -12, -6, -3, -1, 0, 1, 2, 3, 6, 12, 30}) {
      positions.push_back(sign * std::pow(10, power));
    }
  }
  return positions;
}

/// The log density at some steps from the peak, with -inf in place of NaN.
double log_density_near(UnconstrainedDensity& density, const Peak& peak, const Pair& w) {
  return std::fmax(density.log_density(peak.at(w)), -HUGE_VAL);
}

/// Scales an axis until a step along it, to the better side, lowers the log density by 0.2 to 1.
void scale_axis(UnconstrainedDensity& density, Peak& peak, int k) {
  for (bool has_shrunk = false; std::abs(peak.axes[k][k]) < 1e300;) {
    const Pair step = {k == 0 ? 1.0 : 0.0, k == 1 ? 1.0 : 0.0};
    const double drop =
        peak.log_density - std::max(log_density_near(density, peak, step),
                                    log_density_near(density, peak, {-step[0], -step[1]}));
    if (drop <= 1 && (drop >= 0.2 || has_shrunk)) {
      return;
    }
    has_shrunk = drop > 1;
    const double factor = drop > 1e4 && std::isfinite(drop) ? 0.02 : has_shrunk ? 0.5 : 2;
    peak.axes[k] = {peak.axes[k][0] * factor, peak.axes[k][1] * factor};
  }
  refuse_without_peak();
}

/// Shears the second axis to follow the ridge, which makes the axes conjugate for a normal. Returns
/// the shear, in steps along the first axis.
double shear_axes(UnconstrainedDensity& density, Peak& peak) {
  const auto at = [&](double a, double b) { return density.log_density(peak.at({a, b})); };
  const double cross = (at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)) / 4;
  const double shear = cross / (2 * peak.log_density - at(1, 0) - at(-1, 0));
  peak.axes[1][0] += std::isfinite(shear) ? shear * peak.axes[0][0] : 0;
  return shear;
}

/// Maximises in rounds, each in units of the axes that the round before it found.
Peak find_peak(UnconstrainedDensity& density, const Probe& start) {
  Peak peak{start.position, start.log_density, {{{1, 0}, {0, 1}}}};
  const auto pair_of = [](const std::vector<double>& w) {
    return Pair{w[0], w.size() > 1 ? w[1] : 0};
  };
  const Surface surface = [&](const std::vector<double>& w, double /*floor*/) {
    return log_density_near(density, peak, pair_of(w));
  };
  double gain = HUGE_VAL;
  for (int round = 0; round < 100; ++round) {
    for (int k = 0; k < density.size(); ++k) {
      scale_axis(density, peak, k);
    }
    const double shear = density.size() == 2 ? shear_axes(density, peak) : 0;
    if (gain < 0.05 && !(std::abs(shear) > 0.2)) {
      break;
    }
    // The simplex is lopsided, so that it cannot begin level across a symmetric peak.
    const Candidate best =
        maximise(surface, {std::vector<double>(density.size()), peak.log_density}, 0.7, 0.01);
    gain = best.log_density - peak.log_density;
    peak = {peak.at(pair_of(best.position)), best.log_density, peak.axes};
  }
  if (!(gain < 1)) {
    refuse_without_peak();
  }
  return peak;
}

Probe highest(const std::vector<Probe>& probes) {
  Probe best = {{}, -HUGE_VAL};
  for (const Probe& probe : probes) {
    best = probe.log_density > best.log_density ? probe : best;
  }
  if (std::isinf(best.log_density)) {
    throw RunError("the quadrature found no point where the density is positive");
  }
  return best;
}

/// Moves to a probe that stands well above the peak, and keeps the old peak as a probe.
Survey from_highest_peak(UnconstrainedDensity& density, Survey found) {
  if (const Probe best = highest(found.probes); best.log_density > found.peak.log_density + 1) {
    found.probes.push_back({found.peak.position, found.peak.log_density});
    found.peak = find_peak(density, best);
  }
  return found;
}

}  // namespace

Survey survey_from(UnconstrainedDensity& density, const Pair& x, std::span<const Pair> others) {
  const auto probe_at = [&](const Pair& values) {
    const Pair position = density.unconstrained(values);
    return Probe{position, density.log_density(position)};
  };
  std::vector<Probe> probes = {probe_at(x)};
  const Peak peak = find_peak(density, highest(probes));
  std::ranges::transform(others, std::back_inserter(probes), probe_at);
  return from_highest_peak(density, {peak, std::move(probes)});
}

Survey survey(UnconstrainedDensity& density, const SamplerModel& model) {
  Survey found = {};
  const std::vector<double> seconds = guesses(density, *model.density, 1);
  for (const double first : guesses(density, *model.density, 0)) {
    for (const double second : seconds) {
      found.probes.push_back({{first, second}, density.log_density({first, second})});
    }
  }
  found.peak = find_peak(density, highest(found.probes));
  // Whatever lies far above the peak can only be judged from a higher one, so the search restarts.
  constexpr int most_restarts = 20;
  for (int restart = 0; !search_for_peaks(density, model, found); ++restart) {
    if (restart == most_restarts) {
      throw RunError("the quadrature could not rule out other peaks");
    }
    found = from_highest_peak(density, std::move(found));
  }
  return from_highest_peak(density, std::move(found));
}

}  // namespace tallywalk
