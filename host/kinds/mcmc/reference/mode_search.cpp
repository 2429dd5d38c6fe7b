#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>

#include "host/kinds/mcmc/reference/unconstrained_density.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

constexpr int most_moves = 5000;
constexpr std::size_t most_constants = 12;
constexpr int usual_boxes = 3000;
constexpr int most_boxes = 400'000;
/// The hunt reaches sinh(28), about 1e12, times the peak's width.
constexpr double hunt_reach = 28;
/// Mass below e^-20 of the peak's cannot move a moment.
constexpr double negligible = -20;
/// The promise of a box whose bound says nothing, and that at which a thorough hunt ends.
constexpr double unknown_promise = -4;
constexpr double slight_promise = -7;

/// Whether the formula joins pieces, or is the log of a mixture.
bool invites_peaks(const Formula& formula) {
  constexpr Op joins[] = {Op::choose,     Op::min,     Op::max,           Op::less,
                          Op::less_equal, Op::greater, Op::greater_equal, Op::log_add_exp};
  const std::span<const Node> nodes = formula.nodes();
  return std::ranges::any_of(nodes, [&](const Node& node) {
    return std::ranges::count(joins, node.op) > 0 ||
           (node.op == Op::log1p_exp &&
            std::ranges::count(&nodes[node.first], &node, Op::power, &Node::op) > 0) ||
           (node.op == Op::log &&
            std::ranges::count(&nodes[node.first], &node, Op::exp, &Node::op) > 1);
  });
}

/// Powers of ten, and the formula's own constants, near which its features tend to lie.
std::vector<double> guesses(const UnconstrainedDensity& density, int k) {
  if (k >= density.size()) {
    return {0};
  }
  std::vector<double> constants;
  for (const Node& node : density.density().nodes()) {
    if (node.op == Op::constant && constants.size() < most_constants &&
        std::ranges::count(constants, node.value) == 0) {
      constants.push_back(node.value);
    }
  }
  std::vector<double> places = {0};
  for (const double sign : {1.0, -1.0}) {
    for (const double constant : constants) {
      places.push_back(density.transform(k).inverse(sign * constant));
    }
    for (const double power : {-30, -12, -6, -3, -1, 0, 1, 2, 3, 6, 12, 30}) {
      places.push_back(sign * std::pow(10, power));
    }
  }
  return places;
}

/// Moves along one axis while that gains, and leaves the axis as long as the peak is wide.
void maximise_axis(UnconstrainedDensity& density, Peak& peak, int k) {
  bool has_shrunk = false;
  for (int move = 0; move < most_moves; ++move) {
    Probe best = {{}, -INFINITY};
    for (const double sign : {1.0, -1.0}) {
      const Pair place = peak.at({k == 0 ? sign : 0, k == 1 ? sign : 0});
      if (const double log_density = density.log_density(place); log_density > best.log_density) {
        best = {place, log_density};
      }
    }
    const double drop = peak.log_density - best.log_density;
    if (drop < 0) {
      std::tie(peak.place, peak.log_density) = std::tie(best.place, best.log_density);
    } else if (drop <= 1 && (drop >= 0.2 || has_shrunk)) {
      return;
    }
    has_shrunk = drop > 1;
    const double factor = drop > 1e4 && std::isfinite(drop) ? 0.02 : has_shrunk ? 0.5 : 2;
    peak.axes[k] = {peak.axes[k][0] * factor, peak.axes[k][1] * factor};
  }
  throw RunError("the quadrature found no peak, so the density may be improper");
}

/// The second axis is sheared to follow the ridge, which makes the axes conjugate for a normal.
Peak maximise(UnconstrainedDensity& density, const Probe& start) {
  Peak peak{start.place, start.log_density, {{{1, 0}, {0, 1}}}};
  maximise_axis(density, peak, 0);
  for (int round = 0; density.size() == 2 && round < 100; ++round) {
    const double before = peak.log_density;
    maximise_axis(density, peak, 1);
    const auto log_density = [&](double a, double b) {
      return density.log_density(peak.at({a, b}));
    };
    const double cross =
        (log_density(1, 1) - log_density(1, -1) - log_density(-1, 1) + log_density(-1, -1)) / 4;
    const double shear = cross / (2 * peak.log_density - log_density(1, 0) - log_density(-1, 0));
    peak.axes[1][0] += std::isfinite(shear) ? shear * peak.axes[0][0] : 0;
    maximise_axis(density, peak, 0);
    if (round > 0 && !(std::abs(shear) > 0.2) && peak.log_density - before < 0.05) {
      break;
    }
  }
  return peak;
}

/// Splits boxes where interval bounds leave the most room for mass that the middle does not show.
class BranchAndBound {
 public:
  BranchAndBound(UnconstrainedDensity& density, const Peak& peak) : density_(density) {
    centre_ = density.values(peak.place);
    Box whole;
    summit_ = density.density()(centre_);
    for (int k = 0; k < density.size(); ++k) {
      const ConstrainingTransform& transform = density.transform(k);
      width_[k] = std::hypot(peak.axes[0][k], peak.axes[1][k]) *
                  std::exp(transform.log_jacobian(peak.place[k]));
      whole.sides[k] = {
          std::max(-hunt_reach, std::asinh((transform.bounds().low - centre_[k]) / width_[k])),
          std::min(hunt_reach, std::asinh((transform.bounds().high - centre_[k]) / width_[k]))};
    }
    boxes_.push(whole);
  }

  /// Where the formula invites other peaks, the hunt must rule them out.
  void run(std::vector<Probe>& probes) {
    const bool is_thorough = invites_peaks(density_.density());
    const double budget = std::min<double>(is_thorough ? most_boxes : usual_boxes,
                                           density_.affordable() / (is_thorough ? 10 : 50));
    for (int spent = 0; !boxes_.empty(); spent += 2) {
      const double promise = boxes_.top().promise;
      if (spent >= budget && is_thorough && promise >= unknown_promise) {
        throw RunError("the quadrature could not rule out other peaks");
      }
      if (spent >= budget || (spent >= usual_boxes && promise < slight_promise)) {
        return;
      }
      const Box box = boxes_.top();
      boxes_.pop();
      const int k = box.depth % density_.size();
      const double middle = (box.sides[k].low + box.sides[k].high) / 2;
      for (const Interval half :
           {Interval{box.sides[k].low, middle}, Interval{middle, box.sides[k].high}}) {
        Box part = box;
        part.sides[k] = half;
        ++part.depth;
        examine(part, probes);
      }
    }
  }

 private:
  struct Box {
    /// In t, where a variable is centre + width sinh(t).
    std::array<Interval, 2> sides = {};
    int depth = 0;
    /// The log of the most that the box could add to a second moment, against the peak's.
    double promise = 0;

    bool operator<(const Box& other) const {
      return std::tuple(promise, -depth) < std::tuple(other.promise, -other.depth);
    }
  };

  void examine(Box box, std::vector<Probe>& probes) {
    std::array<Interval, 2> ranges = {};
    Pair middle = {};
    double log_weight = 0;
    for (int k = 0; k < density_.size(); ++k) {
      const double low = std::sinh(box.sides[k].low);
      const double high = std::sinh(box.sides[k].high);
      ranges[k] = {centre_[k] + width_[k] * low, centre_[k] + width_[k] * high};
      middle[k] = ranges[k].low / 2 + ranges[k].high / 2;
      log_weight += std::log((high - low) * (1 + std::max(low * low, high * high)));
    }
    const double ceiling = enclose(density_.density(), ranges).high - summit_;
    if (!(ceiling + log_weight > negligible)) {
      return;
    }
    const Pair place = density_.unconstrained(middle);
    const double log_density = density_.log_density(place);
    const double seen = log_density - summit_ - density_.transform(0).log_jacobian(place[0]) -
                        density_.transform(1).log_jacobian(place[1]);
    if (seen + log_weight > 2 * negligible) {
      probes.push_back({place, log_density});
    }
    if (!(ceiling <= seen + 0.5)) {
      // A bound far above the peak is more often slack than a sign of mass. Such boxes wait for the
      // likely ones, and then the largest go first.

      box.promise = ceiling < 30 ? ceiling + log_weight : unknown_promise;
      boxes_.push(box);
    }
  }

  UnconstrainedDensity& density_;
  Pair centre_;
  Pair width_ = {};
  double summit_;
  std::priority_queue<Box> boxes_;
};

Probe highest(const std::vector<Probe>& probes) {
  Probe best = {{}, -INFINITY};
  for (const Probe& probe : probes) {
    best = probe.log_density > best.log_density ? probe : best;
  }
  if (std::isinf(best.log_density)) {
    throw RunError("the quadrature found no point where the density is positive");
  }
  return best;
}

}  // namespace

Survey survey_from(UnconstrainedDensity& density, const Pair& x) {
  const Pair place = density.unconstrained(x);
  return {maximise(density, highest({{place, density.log_density(place)}})), {}};
}

Survey survey(UnconstrainedDensity& density) {
  std::vector<Probe> probes;
  const std::vector<double> seconds = guesses(density, 1);
  for (const double first : guesses(density, 0)) {
    for (const double second : seconds) {
      probes.push_back({{first, second}, density.log_density({first, second})});
    }
  }
  Peak peak = maximise(density, highest(probes));
  BranchAndBound(density, peak).run(probes);
  if (const Probe best = highest(probes); best.log_density > peak.log_density + 1) {
    probes.push_back({peak.place, peak.log_density});
    peak = maximise(density, best);
  }
  return {peak, std::move(probes)};
}

}  // namespace tallywalk
