// A log density in one or two variables, stretched so that it has no bounds.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "host/formula/interval.hpp"
#include "host/kinds/mcmc/model/sampler_model.hpp"
#include "host/numerics/transform.hpp"

namespace tallywalk {

/// With one variable, the second entry is 0.
using Pair = std::array<double, 2>;

/// Counts its evaluations, and throws a `RunError` once they cost too much.
class UnconstrainedDensity {
 public:
  explicit UnconstrainedDensity(const SamplerModel& model);
  /// For a density that is no formula, and may be evaluated so many times.
  UnconstrainedDensity(std::function<double(const Pair&)> log_density,
                       const std::vector<Bounds>& bounds, double evaluations);

  int size() const { return size_; }
  /// Only for a landscape of a model.
  const Formula& density() const { return *density_; }
  const ConstrainingTransform& transform(int k) const { return transforms_[k]; }
  Pair values(const Pair& u) const;
  Pair unconstrained(const Pair& x) const;
  /// The log density of the stretched variables. NaN where it is undefined, infinite or out of
  /// reach.
  double log_density(const Pair& u);
  /// How many more evaluations the budget allows.
  double affordable() const { return budget_ / cost_; }

 private:
  UnconstrainedDensity(const std::vector<Bounds>& bounds, double evaluations);

  const Formula* density_ = nullptr;
  /// The log density as a function of the unconstrained point.
  std::function<double(const Pair&)> log_density_;
  int size_;
  std::array<ConstrainingTransform, 2> transforms_;
  double cost_ = 0;
  double budget_;
  double next_check_;
};

/// A local maximum. One step along an axis lowers the height by about a half.
struct Peak {
  Pair place;
  double log_density;
  std::array<Pair, 2> axes;

  /// The stretched point at w[0] steps along the first axis and w[1] along the second, and back.
  Pair at(const Pair& w) const;
  Pair steps_to(const Pair& u) const;
};

struct Probe {
  Pair place;
  double log_density;
};

struct Survey {
  Peak peak;
  /// Points at which an integral must not have overlooked any mass.
  std::vector<Probe> probes;
};

/// Climbs from the best of many points at all scales, and hunts for other peaks by interval bounds.
Survey survey(UnconstrainedDensity& density);

/// Only climbs, from the point `x`.
Survey survey_from(UnconstrainedDensity& density, const Pair& x);

}  // namespace tallywalk
