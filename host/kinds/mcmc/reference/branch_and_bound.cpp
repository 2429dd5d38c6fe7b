#include "host/kinds/mcmc/reference/branch_and_bound.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>
#include <tuple>

#include "host/formula/affine.hpp"
#include "host/formula/collapse_sums.hpp"
#include "host/formula/concavity.hpp"
#include "host/formula/gradient.hpp"
#include "host/formula/interval.hpp"
#include "host/formula/log_space.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

/// The first boxes also probe the known peak's flanks. Later ones only look for other peaks.
constexpr double probing_boxes = 3000;
constexpr double most_boxes = 400'000;
/// The budget in operations on intervals, which is about a second's work.
constexpr double interval_operations = 4e7;
/// The search reaches about e^28, or 1e12, times the peak's width.
constexpr double log_reach = 28;
/// Mass below e^-20 of the peak's cannot move a moment, and doubt about more than e^-9 is too much.
constexpr double log_negligible = -20;
constexpr double log_most_doubt = -9;
/// A bound this far above the peak is more often slack than a sign of mass. Such boxes get a fixed
/// priority, so they wait for the likely ones, and then the largest go first.
constexpr double far_above = 30;
constexpr double slack_priority = -4;

using Rectangle = std::array<Interval, 2>;

/// Adds up the coefficients of the terms that are alike, so that those which cancel are gone.
Expression with_like_terms_joined(Expression sum) {
  std::map<Expression, double> coefficients;
  for (const Summand& term : affine_form(sum, Coefficients::constants)) {
    coefficients[term.per_row()] += sum.graph->formula(term.coefficient)({0.0});
  }
  Expression total = sum.graph->constant(0);
  for (const auto& [term, coefficient] : coefficients) {
    total = coefficient == 0 ? total : total + coefficient * term;
  }
  return total;
}

/// Intervals overstate lgamma(x + c) - lgamma(x) by far where x is large. That is the integral of
/// digamma, which is concave, so it lies between the midpoint and the trapezoid rule. Written so,
/// the large terms cancel. Returns the formula in that form, with a third variable from 0 to 1 that
/// leads from one rule to the other, if it has such a term.
std::optional<Formula> with_lgammas_cancelled(const Formula& formula) {
  Graph graph;
  bool has_shift = false;
  const auto expand = [&](Expression vertex, const Expressions& arguments) {
    const Expression same = graph.like(vertex, arguments);
    if (same->op != Op::lgamma || !same->varies) {
      return same;
    }
    Expression x = graph.constant(0);
    Expression shift = x;
    for (const Summand& term : affine_form(same[0], Coefficients::constants)) {
      Expression& part = term.has_rest() ? x : shift;
      part = part + term.coefficient * term.per_row();
    }
    if (x->per_row) {
      return same;
    }
    x = with_like_terms_joined(x);
    if (shift.is(0)) {
      return call(Op::lgamma, x);
    }
    has_shift = true;
    const Expression middle = call(Op::digamma, x + 0.5 * shift);
    const Expression ends = 0.5 * (call(Op::digamma, x) + call(Op::digamma, x + shift));
    const Expression gap = call(Op::max, middle - ends, graph.constant(0));
    return call(Op::lgamma, x) + shift * (middle - graph.variable(2) * gap);
  };
  const Expression expanded = graph.rewrite(graph.add(formula), expand);
  return has_shift ? std::optional(graph.formula(with_like_terms_joined(collapse_sums(expanded))))
                   : std::nullopt;
}

/// Encloses the unconstrained log density, and its gradient, over boxes.
class Enclosures {
 public:
  explicit Enclosures(const SamplerModel& model)
      : value_(collapse_sums(unconstrained(*model.density, model.bounds))),
        cancelled_(with_lgammas_cancelled(unconstrained(*model.density, model.bounds))),
        cost_(value_.cost() + (cancelled_ ? cancelled_->cost() : 0)) {
    Graph graph;
    const Expression root = graph.add(value_);
    const Gradient gradient = differentiate(root, model.size(), 0);
    std::vector<Expression> roots = gradient.partials;
    roots.push_back(jumps_of(root));
    constexpr double most_nodes = 1e5;
    if (gradient.scatters.empty() &&
        std::ranges::all_of(roots, [&](Expression a) { return graph.tree_size(a) < most_nodes; })) {
      for (const Expression other : roots) {
        cost_ += partials_.emplace_back(graph.formula(other)).cost();
      }
      jumps_ = std::move(partials_.back());
      partials_.pop_back();
    }
  }

  const Formula& value() const { return value_; }
  double cost() const { return cost_; }

  Interval values(const Rectangle& box) const {
    Interval found = enclose(value_, box);
    if (cancelled_) {
      const Interval other = enclose(*cancelled_, std::array{box[0], box[1], Interval{0, 1}});
      found.high = other.maybe_undefined ? found.high : std::min(found.high, other.high);
    }
    return found;
  }

  /// The gradient over a box in which the density is defined and has no jump.
  std::optional<Rectangle> gradient(const Rectangle& box) const {
    if (!jumps_) {
      return std::nullopt;
    }
    if (const Interval jumps = enclose(*jumps_, box); jumps.low != jumps.high) {
      return std::nullopt;
    }
    Rectangle slopes = {};
    std::ranges::transform(partials_, slopes.begin(),
                           [&](const Formula& f) { return enclose(f, box); });
    return slopes[0].maybe_undefined || slopes[1].maybe_undefined ? std::nullopt
                                                                  : std::optional(slopes);
  }

 private:
  Formula value_;
  std::optional<Formula> cancelled_;
  double cost_;
  std::vector<Formula> partials_;
  std::optional<Formula> jumps_;
};

/// Splits boxes where interval bounds leave the most room for mass that the middle does not show.
class BranchAndBound {
 public:
  BranchAndBound(UnconstrainedDensity& density, const SamplerModel& model, Survey& found)
      : density_(density),
        enclosures_(model),
        found_(found),
        peak_(found.peak),
        centre_(density.values(peak_.position)) {
    Box whole{.may_hold_peak = !is_concave(*model.density, model.bounds) &&
                               !is_concave(enclosures_.value(), {})};
    for (int k = 0; k < density.size(); ++k) {
      const auto [low, high] = density.transform(k).bounds();
      const double width = peak_.width(k);
      // With a bound, u is a logarithm, so it needs to reach less far.
      const double reach = std::isinf(low) && std::isinf(high)
                               ? log_reach
                               : std::asinh((log_reach + std::abs(peak_.position[k])) / width);
      whole.sides[k] = {-reach, reach};
      unit_[k] = width * std::abs(density.transform(k).derivative(peak_.position[k]));
    }
    boxes_.push(whole);
  }

  bool run() {
    const double probing = std::min(probing_boxes, density_.affordable() / 50);
    const double budget =
        std::min({most_boxes, interval_operations / enclosures_.cost(), density_.affordable() / 4});
    for (double spent = 0; !boxes_.empty() && !has_found_higher_;) {
      const Box box = boxes_.top();
      boxes_.pop();
      if (!box.may_hold_peak && spent >= std::min(probing, budget / 2)) {
        continue;
      }
      if (spent >= budget) {
        if (box.priority > log_most_doubt) {
          throw RunError("the quadrature could not rule out other peaks");
        }
        found_.unseen = std::exp(box.priority);
        break;
      }
      split(box);
      spent += 2;
    }
    return !has_found_higher_;
  }

 private:
  struct Box {
    /// The ranges of t, where an unconstrained variable is the peak's position + width sinh(t).
    Rectangle sides = {};
    int depth = 0;
    /// The log of the most that the box could add to a second moment, relative to the peak.
    double priority = 0;
    /// False once the box is known to hold no local maximum.
    bool may_hold_peak = true;

    bool operator<(const Box& other) const {
      return std::tuple(priority, -depth) < std::tuple(other.priority, -other.depth);
    }
  };

  void split(const Box& box) {
    const int k = box.depth % density_.size();
    const double middle = (box.sides[k].low + box.sides[k].high) / 2;
    for (const Interval half :
         {Interval{box.sides[k].low, middle}, Interval{middle, box.sides[k].high}}) {
      Box part = box;
      part.sides[k] = half;
      ++part.depth;
      examine(part);
    }
  }

  /// The log of the box's volume times 1 + its squared distance, both in units of the peak's.
  double log_weight(const Rectangle& ranges) const {
    double log_volume = 0;
    double distance = 1;
    for (int k = 0; k < density_.size(); ++k) {
      log_volume += std::log((ranges[k].high - ranges[k].low) / std::abs(peak_.axes[k][k]));
      for (const double end : {ranges[k].low, ranges[k].high}) {
        distance =
            std::max(distance, std::abs(density_.transform(k).value(end) - centre_[k]) / unit_[k]);
      }
    }
    return log_volume + 2 * std::log(std::min(distance, 1e300));
  }

  void examine(Box box) {
    Rectangle ranges = {};
    Pair middle = {};
    for (int k = 0; k < density_.size(); ++k) {
      const auto at = [&](double t) { return peak_.position[k] + peak_.width(k) * std::sinh(t); };
      ranges[k] = {at(box.sides[k].low), at(box.sides[k].high)};
      middle[k] = ranges[k].low / 2 + ranges[k].high / 2;
    }
    const double weight = log_weight(ranges);
    const Interval values = enclosures_.values(ranges);
    double ceiling = values.high - peak_.log_density;
    if (!(ceiling + weight > log_negligible)) {
      return;
    }
    const Probe probe = {middle, density_.log_density(middle)};
    const double seen = probe.log_density - peak_.log_density;
    if (seen + weight > 2 * log_negligible) {
      found_.probes.push_back(probe);
    }
    has_found_higher_ |= seen > far_above / 2;
    const bool is_smooth = box.may_hold_peak && std::isfinite(seen) && !values.maybe_undefined;
    if (const auto slopes = is_smooth ? enclosures_.gradient(ranges) : std::nullopt) {
      // By the mean value theorem, nothing in the box is more than this above its middle.
      double rise = 0;
      for (int k = 0; k < density_.size(); ++k) {
        const Interval slope = (*slopes)[k];
        rise += std::max(-slope.low, slope.high) * (ranges[k].high - ranges[k].low) / 2;
        box.may_hold_peak &= slope.contains(0);
      }
      ceiling = std::min(ceiling, seen + rise);
    }
    // A formula such as sin(x)/x has no finite bound at a point, however small the box around it.
    const bool is_a_point = std::isinf(ceiling) && weight < -far_above;
    if (!(ceiling <= seen + 0.5) && ceiling + weight > log_negligible && !is_a_point) {
      box.priority = ceiling < far_above ? ceiling + weight : slack_priority;
      boxes_.push(box);
    }
  }

  UnconstrainedDensity& density_;
  Enclosures enclosures_;
  Survey& found_;
  const Peak& peak_;
  /// The peak's position and width in the variables' own values.
  Pair centre_;
  Pair unit_ = {};
  std::priority_queue<Box> boxes_;
  bool has_found_higher_ = false;
};

}  // namespace

bool search_for_peaks(UnconstrainedDensity& density, const SamplerModel& model, Survey& found) {
  return BranchAndBound(density, model, found).run();
}

}  // namespace tallywalk
