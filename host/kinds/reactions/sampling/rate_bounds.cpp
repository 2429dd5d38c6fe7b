#include "host/kinds/reactions/sampling/rate_bounds.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace tallywalk {
namespace {

class RangeArithmetic {
 public:
  using Range = ExpressionRange;

  RangeArithmetic(Graph& graph, std::map<Expression, Range> ranges, int species)
      : graph_(graph), ranges_(std::move(ranges)), species_(species) {}

  Range of(Expression root) {
    const auto is_open = [&](Expression vertex) { return !ranges_.contains(vertex); };
    for (const Expression vertex : graph_.below({&root, 1}, is_open)) {
      const auto is_point = [&](Expression argument) { return ranges_.at(argument).is_point(); };
      if (!is_open(vertex)) {
        continue;
      }
      if (std::ranges::all_of(vertex->arguments, is_point)) {
        Expressions arguments = vertex->arguments;
        std::ranges::transform(arguments, arguments.begin(),
                               [&](Expression argument) { return ranges_.at(argument).low; });
        const Expression point = graph_.like(vertex, arguments);
        ranges_[vertex] = {point, point};
        note_sign(point);
      } else {
        ranges_[vertex] = apply(vertex);
      }
    }
    return ranges_.at(root);
  }

 private:
  Expression number(double value) { return graph_.constant(value); }

  void note_sign(Expression point) {
    const auto known = [&](Expression argument) { return non_negative_.contains(argument); };
    const Op op = point->op;
    if ((op == Op::constant && point->value >= 0) ||
        (op == Op::variable && point->slot < species_) ||
        ((op == Op::add || op == Op::multiply || op == Op::divide) &&
         std::ranges::all_of(point->arguments, known))) {
      non_negative_.insert(point);
    }
  }

  static Range hull(const Range& a, const Range& b) {
    return {call(Op::min, a.low, b.low), call(Op::max, a.high, b.high)};
  }

  /// The range of an operation that is monotone in its first argument, when the second is fixed.
  static Range at_ends(Op op, const Range& a, Expression b) {
    const Expression one = call(op, a.low, b);
    const Expression other = call(op, a.high, b);
    return hull({one, one}, {other, other});
  }

  static Range at_corners(Op op, const Range& a, const Range& b) {
    return b.is_point() ? at_ends(op, a, b.low)
                        : hull(at_ends(op, a, b.low), at_ends(op, a, b.high));
  }

  /// Serves for a product, and for a quotient whose divisor does not reach 0.
  Range scaled(Op op, const Range& a, const Range& b) {
    if (b.is_point() && non_negative_.contains(b.low)) {
      return {call(op, a.low, b.low), call(op, a.high, b.low)};
    }
    return at_corners(op, a, b);
  }

  Range quotient(const Range& a, const Range& b) {
    const Range inside = scaled(Op::divide, a, b);
    if (b.is_point()) {
      return inside;
    }
    const Expression clear = call(Op::greater, b.low * b.high, number(0));
    return {call(Op::choose, clear, inside.low, number(-HUGE_VAL)),
            call(Op::choose, clear, inside.high, number(HUGE_VAL))};
  }

  /// Cuts off the part of a range that is below an operation's domain.
  Range from(double least, const Range& a) { return {call(Op::max, a.low, number(least)), a.high}; }

  Range power_range(const Range& base, const Range& exponent) {
    const Expression fixed = exponent.low;
    if (!exponent.is_point() || !fixed->is_constant() || fixed->value != std::floor(fixed->value)) {
      return at_corners(Op::power, from(0, base), exponent);
    }
    const Expression turn = call(Op::power, nearest_to_zero(base), fixed);
    return hull(at_ends(Op::power, base, fixed), {turn, turn});
  }

  Expression nearest_to_zero(const Range& a) {
    return call(Op::min, call(Op::max, a.low, number(0)), a.high);
  }

  /// A sine or a cosine moves no faster than its argument.
  Range wave(Op op, const Range& a) {
    const Expression radius = 0.5 * (a.high - a.low);
    const Expression centre = call(op, a.low + radius);
    return {call(Op::max, centre - radius, number(-1)), call(Op::min, centre + radius, number(1))};
  }

  Range rising(Expression vertex, const Range& a, const Range& b) {
    if (vertex->arguments.size() == 1) {
      return {graph_.like(vertex, {a.low}), graph_.like(vertex, {a.high})};
    }
    return {graph_.like(vertex, {a.low, b.low}), graph_.like(vertex, {a.high, b.high})};
  }

  Range apply(Expression vertex) {
    const Range a = ranges_.at(vertex[0]);
    const Range b = ranges_.at(vertex->arguments.size() > 1 ? vertex[1] : vertex[0]);
    switch (vertex->op) {
      case Op::add:
      case Op::min:
      case Op::max:
      case Op::sum:
      case Op::exp:
      case Op::expm1:
      case Op::floor:
      case Op::tanh:
      case Op::erf:
      case Op::logistic:
        return rising(vertex, a, b);
      case Op::sqrt:
      case Op::log:
      case Op::logit:
        return rising(vertex, from(0, a), b);
      case Op::log1p:
        return rising(vertex, from(-1, a), b);
      case Op::subtract:
      case Op::greater:
      case Op::greater_equal:
        return rising(vertex, a, {b.high, b.low});
      case Op::negate:
      case Op::less:
      case Op::less_equal:
        return rising(vertex, {a.high, a.low}, b);
      case Op::equal:
      case Op::not_equal:
        return {number(0), number(1)};
      case Op::multiply:
        return a.is_point() ? scaled(Op::multiply, b, a) : scaled(Op::multiply, a, b);
      case Op::divide:
        return quotient(a, b);
      case Op::power:
        return power_range(a, b);
      case Op::abs:
        return {call(Op::abs, nearest_to_zero(a)), call(Op::max, -a.low, a.high)};
      case Op::sin:
      case Op::cos:
        return wave(vertex->op, a);
      case Op::lgamma:
        // It is convex above 0, where its least value is just over this one.
        return {number(-0.1215),
                call(Op::max, call(Op::lgamma, from(0, a).low), call(Op::lgamma, a.high))};
      case Op::choose:
        return choice(a, b, ranges_.at(vertex[2]));
      default:
        return {number(-HUGE_VAL), number(HUGE_VAL)};
    }
  }

  Range choice(const Range& condition, const Range& yes, const Range& no) {
    const Range either = condition.is_point() ? yes : hull(yes, no);
    const Expression never =
        call(Op::max, call(Op::abs, condition.low), call(Op::abs, condition.high));
    const Expression always = nearest_to_zero(condition);
    const auto pick = [&](Expression ExpressionRange::* end) {
      return call(Op::choose, never, call(Op::choose, always, yes.*end, either.*end), no.*end);
    };
    return {pick(&Range::low), pick(&Range::high)};
  }

  Graph& graph_;
  std::map<Expression, Range> ranges_;
  int species_;
  std::set<Expression> non_negative_;
};

}  // namespace

Expression upper_bound_of(Expression rate, std::map<Expression, ExpressionRange> ranges,
                          int species) {
  return RangeArithmetic(*rate.graph, std::move(ranges), species).of(rate).high;
}

}  // namespace tallywalk
