// The trapezoid rule in t, where a point lies sinh(t) steps along each axis of the highest peak.
// For a smooth density its error falls exponentially as the spacing halves, and it reaches far
// tails.
#include "host/kinds/mcmc/reference/quadrature.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/kinds/mcmc/reference/unconstrained_density.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

constexpr double widest_reach = 45;
/// The most nodes in a grid, by the number of variables.
constexpr double most_nodes[] = {0, 3e5, 1.2e6};
/// What a smooth density reaches in a few halvings, and the most that is accepted of any.
constexpr double fine_error = 1e-8;
constexpr double largest_error = 2e-4;

/// Weighted sums of powers of z, the distance from the peak in units of its width.
struct MomentSums {
  double mass = 0;
  Pair first = {};
  /// The sums of z_0^2, z_1^2 and z_0 z_1.
  std::array<double, 3> second = {};
  double fourth = 0;

  void add(double weight, const Pair& z) {
    mass += weight;
    for (const int k : {0, 1}) {
      first[k] += weight * z[k];
      second[k] += weight * z[k] * z[k];
      fourth += weight * z[k] * z[k] * z[k] * z[k];
    }
    second[2] += weight * z[0] * z[1];
  }
  double total_size() const { return mass + second[0] + second[1]; }
  double mean(int k) const { return first[k] / mass; }
  double covariance(int j, int k) const {
    return second[j == k ? k : 2] / mass - mean(j) * mean(k);
  }
};

class Grid {
 public:
  Grid(UnconstrainedDensity& density, Survey found)
      : density_(density),
        peak_(found.peak),
        probes_(std::move(found.probes)),
        centre_(density.values(peak_.position)) {
    for (int k = 0; k < density.size(); ++k) {
      reach_[k] = {-3, 3};
      unit_[k] = peak_.width(k) * std::exp(density.transform(k).log_jacobian(peak_.position[k]));
    }
  }

  /// Integrates at half the last spacing, over a range that holds all the mass in sight.
  void refine() {
    spacing_ /= 2;
    do {
      fill();
    } while (widen());
  }

  bool can_refine() const {
    const double nodes = static_cast<double>(log_densities_.size()) * 2 * density_.size();
    return nodes < std::min(most_nodes[density_.size()], density_.affordable());
  }

  /// Whether some probe stands well above the nodes around it, on a peak that they miss.
  bool misses_mass() const {
    return std::ranges::any_of(probes_, [&](const Probe& probe) {
      const Pair t = coordinates(probe.position);
      return matters(probe, t) && !(probe.log_density <= highest_around(t) + 1);
    });
  }

  /// The change in the moments, in units of the standard deviations. The density next to undefined
  /// points counts as error too, since as much mass may lie beyond them.
  double change_from(const MomentSums& before) const {
    double change = std::abs(before.mass / total_.mass - 1) +
                    near_undefined_.total_size() / total_.total_size();
    for (int j = 0; j < density_.size(); ++j) {
      const double sd = std::sqrt(total_.covariance(j, j));
      change += std::abs(before.mean(j) - total_.mean(j)) / sd;
      for (int k = 0; k <= j; ++k) {
        change += std::abs(before.covariance(j, k) - total_.covariance(j, k)) / sd /
                  std::sqrt(total_.covariance(k, k));
      }
    }
    return change;
  }

  const MomentSums& total() const { return total_; }

  TargetMoments moments(double error) const {
    double outer_fourth = near_undefined_.fourth;
    for (const MomentSums& side : sides_) {
      outer_fourth += side.fourth;
    }
    TargetMoments result{{}, "quadrature", error, outer_fourth < 1e-3 * total_.fourth};
    for (int j = 0; j < density_.size(); ++j) {
      result.mean.push_back(centre_[j] + unit_[j] * total_.mean(j));
      result.covariance.emplace_back();
      for (int k = 0; k < density_.size(); ++k) {
        result.covariance[j].push_back(unit_[j] * unit_[k] * total_.covariance(j, k));
      }
    }
    return result;
  }

 private:
  int nodes(int k) const { return static_cast<int>((reach_[k][1] - reach_[k][0]) / spacing_) + 1; }

  Pair coordinates(const Pair& u) const {
    const Pair w = peak_.steps_to(u);
    return {std::asinh(w[0]), std::asinh(w[1])};
  }

  Pair distance(const Pair& u) const {
    const Pair x = density_.values(u);
    return {(x[0] - centre_[0]) / unit_[0], (x[1] - centre_[1]) / unit_[1]};
  }

  double weight(double log_density, const Pair& w) const {
    const double cell = density_.size() == 1 ? spacing_ : spacing_ * spacing_;
    return std::exp(log_density - peak_.log_density) *
           std::sqrt((1 + w[0] * w[0]) * (1 + w[1] * w[1])) * cell;
  }

  /// Whether a node as high as the probe would move the answer.
  bool matters(const Probe& probe, const Pair& t) const {
    MomentSums alone;
    alone.add(weight(probe.log_density, {std::sinh(t[0]), std::sinh(t[1])}),
              distance(probe.position));
    return alone.total_size() > 1e-7 * total_.total_size();
  }

  /// The log density at a node, or minus infinity off the grid.
  double log_density_at(int i, int j) const {
    const bool is_inside = i >= 0 && i < nodes(0) && j >= 0 && j < nodes(1);
    return is_inside ? log_densities_[i * nodes(1) + j] : -INFINITY;
  }

  double highest_around(const Pair& t) const {
    const auto i = static_cast<int>(std::floor((t[0] - reach_[0][0]) / spacing_));
    const auto j = static_cast<int>(std::floor((t[1] - reach_[1][0]) / spacing_));
    return std::fmax(std::fmax(log_density_at(i, j), log_density_at(i + 1, j)),
                     std::fmax(log_density_at(i, j + 1), log_density_at(i + 1, j + 1)));
  }

  std::vector<double> steps(int k) const {
    std::vector<double> w(nodes(k));
    for (int i = 0; i < nodes(k); ++i) {
      w[i] = std::sinh(reach_[k][0] + i * spacing_);
    }
    return w;
  }

  void fill() {
    const std::vector<double> first = steps(0);
    const std::vector<double> second = steps(1);
    std::vector<Pair> points;
    for (const double a : first) {
      for (const double b : second) {
        points.push_back(peak_.at({a, b}));
      }
    }
    log_densities_ = density_.log_densities(points);
    total_ = near_undefined_ = {};
    sides_ = {};
    for (int i = 0; i < nodes(0); ++i) {
      for (int j = 0; j < nodes(1); ++j) {
        add_node(i, j, {first[i], second[j]});
      }
    }
  }

  void add_node(int i, int j, const Pair& w) {
    const double share = weight(log_density_at(i, j), w);
    if (!(share > 0)) {
      return;
    }
    const Pair z = distance(peak_.at(w));
    total_.add(share, z);
    const bool has_two = density_.size() == 2;
    const bool on_side[] = {i == 0, i == nodes(0) - 1, has_two && j == 0,
                            has_two && j == nodes(1) - 1};
    for (int side = 0; side < 4; ++side) {
      if (on_side[side]) {
        sides_[side].add(share / spacing_, z);
      }
    }
    if (std::isnan(log_density_at(i - 1, j) + log_density_at(i + 1, j) + log_density_at(i, j - 1) +
                   log_density_at(i, j + 1))) {
      near_undefined_.add(share / spacing_, z);
    }
  }

  /// Moves out each side that still carries weight, or that has a probe with weight beyond it.
  bool widen() {
    const auto before = reach_;
    for (int side = 0; side < 4; ++side) {
      if (!(sides_[side].total_size() <= 1e-10 * total_.total_size())) {
        reach_[side / 2][side % 2] += side % 2 == 0 ? -1 : 1;
      }
    }
    for (const Probe& probe : probes_) {
      const Pair t = coordinates(probe.position);
      for (int k = 0; k < density_.size() && matters(probe, t); ++k) {
        reach_[k] = {std::min(reach_[k][0], std::floor(t[k])),
                     std::max(reach_[k][1], std::ceil(t[k]))};
      }
    }
    if (std::max({-reach_[0][0], reach_[0][1], -reach_[1][0], reach_[1][1]}) > widest_reach) {
      throw RunError("the density's tails are too heavy for it to have a variance");
    }
    return reach_ != before;
  }

  UnconstrainedDensity& density_;
  Peak peak_;
  std::vector<Probe> probes_;
  Pair centre_;
  Pair unit_ = {1, 1};
  /// The lowest and highest t on each axis.
  std::array<Pair, 2> reach_ = {};
  double spacing_ = 1;
  std::vector<double> log_densities_;
  MomentSums total_;
  /// The nodes on each side of the grid, and those next to a point that is undefined.
  std::array<MomentSums, 4> sides_;
  MomentSums near_undefined_;
};

}  // namespace

TargetMoments integrate_density(const SamplerModel& model) {
  if (!model.density || model.size() > 2) {
    throw RunError("only a formula in one or two variables has an exact reference");
  }
  if (model.is_discrete(0) || model.is_discrete(model.size() - 1)) {
    throw RunError("the proposal draws integers, so the target is not a density to integrate");
  }
  UnconstrainedDensity density(model);
  return integrate(density, survey(density, model),
                   model.size() == 1 ? fine_error : 1e3 * fine_error);
}

TargetMoments integrate(UnconstrainedDensity& density, Survey found, double enough) {
  const double unseen = found.unseen;
  Grid grid(density, std::move(found));
  grid.refine();
  // Two changes in a row must be small, since one can be so by chance at a jump of the density.
  double change = INFINITY;
  double error = INFINITY;
  while (grid.can_refine()) {
    const MomentSums before = grid.total();
    grid.refine();
    const double last_change = std::exchange(change, grid.change_from(before));
    error = last_change < 1e-3 && change < fine_error ? change : change + last_change;
    if (error < enough && !grid.misses_mass()) {
      return grid.moments(error + unseen);
    }
  }
  if (!(error < largest_error) || grid.misses_mass()) {
    throw RunError("the quadrature did not settle: the density has jumps, or peaks far apart");
  }
  return grid.moments(error + unseen);
}

}  // namespace tallywalk
