// A log density in one or two variables, in the coordinates that remove its bounds.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "host/kinds/mcmc/model/sampler_model.hpp"
#include "host/numerics/transform.hpp"

namespace tallywalk {

/// A point. With one variable, the second entry is 0.
using Pair = std::array<double, 2>;

/// Counts its evaluations, and throws a `RunError` once they cost too much.
class UnconstrainedDensity {
 public:
  explicit UnconstrainedDensity(const SamplerModel& model);
  /// Wraps a thread-safe log density of the constrained point that may be evaluated so many times.
  UnconstrainedDensity(std::function<double(const Pair&)> log_density,
                       const std::vector<Bounds>& bounds, double evaluations);

  int size() const { return size_; }
  const ConstrainingTransform& transform(int k) const { return transforms_[k]; }
  /// Maps an unconstrained point u to the variables' values x, and back.
  Pair values(const Pair& u) const;
  Pair unconstrained(const Pair& x) const;
  /// The log density of u. It is NaN where it is undefined, infinite, or lost to rounding.
  double log_density(const Pair& u);
  /// The same for many points, which threads may share.
  std::vector<double> log_densities(const std::vector<Pair>& points);
  /// How many more evaluations the budget allows.
  double affordable() const { return budget_ / cost_; }

 private:
  UnconstrainedDensity(const std::vector<Bounds>& bounds, double evaluations);
  /// Pays for a point, unless its values are not finite.
  bool pay_for(const Pair& u);
  double evaluate(const Pair& u) const;

  std::function<double(const Pair&)> log_density_;
  int size_;
  std::array<ConstrainingTransform, 2> transforms_;
  double cost_ = 0;
  double budget_;
  double next_check_;
};

/// A local maximum. One step along an axis lowers the log density by about a half. The first axis
/// always lies along the first variable.
struct Peak {
  Pair position;
  double log_density;
  std::array<Pair, 2> axes;

  /// The point that is w[0] steps along the first axis and w[1] along the second, and back.
  Pair at(const Pair& w) const;
  Pair steps_to(const Pair& u) const;
  /// The spread of the unconstrained variable k around the peak.
  double width(int k) const;
};

/// An unconstrained point, with its log density.
struct Probe {
  Pair position;
  double log_density;
};

struct Survey {
  Peak peak;
  /// Points at which an integral must not have overlooked any mass.
  std::vector<Probe> probes;
  /// A bound on the share of the mass in a peak that the search could not rule out.
  double unseen = 0;
};

/// Maximises from the best of many points at all scales, and then searches for other peaks by
/// interval bounds. Throws a `RunError` if it can neither find them all nor rule them out.
Survey survey(UnconstrainedDensity& density, const SamplerModel& model);

/// Only maximises, from the point `x`. An integral then holds only for the peak that this reaches,
/// or else must account for the mass at each of the `others`, such as a pilot's draws.
Survey survey_from(UnconstrainedDensity& density, const Pair& x, std::span<const Pair> others = {});

}  // namespace tallywalk
