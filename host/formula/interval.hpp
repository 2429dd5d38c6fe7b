// Interval arithmetic: bounds on a formula that are proved for whole ranges of its variables.
#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>

#include "host/formula/formula.hpp"

namespace tallywalk {

/// The numbers from `low` to `high`, infinities included, and NaN too if `maybe_undefined`.
struct Interval {
  double low = 0;
  double high = 0;
  bool maybe_undefined = false;

  /// The interval that holds only NaN.
  static Interval undefined() { return {infinity, -infinity, true}; }
  static Interval point(double x) {
    return x == x ? Interval{x, x} : undefined();
  }  // NOLINT(misc-redundant-expression)

  /// Whether it holds no number.
  bool empty() const { return low > high; }
  bool contains(double x) const { return low <= x && x <= high; }

  static constexpr double infinity = std::numeric_limits<double>::infinity();
};

/// The least interval that holds both.
inline Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.maybe_undefined || b.maybe_undefined};
}

/// Holds the formula's value, exact or as computed on any back end, wherever each variable lies in
/// its interval. Ends are rounded outwards only where they are inexact, so 1 + sin(t) stays at 0 or
/// above. A divisor that ends at 0 reaches it from the side that the zero's sign says.
Interval enclose(const Formula& formula, std::span<const Interval> variables);

/// Encloses the result of one operation. Arguments past its arity repeat the last one.
Interval enclose(Op op, const Interval& a, const Interval& b, const Interval& c);

inline Interval enclose(const Formula& formula, std::initializer_list<Interval> variables) {
  return enclose(formula, std::span(variables.begin(), variables.size()));
}

/// Seeks a function's highest point among the integers of `range`, however narrow its peak, by
/// keeping the half whose `ceiling` is higher. Nothing once neither ceiling is above `floor`.
template <class Ceiling>
std::optional<double> highest_by_halving(Interval range, double floor, Ceiling ceiling) {
  // Past 2^53, a double cannot tell neighbouring integers apart, and halving would never end.
  range.high = std::min(range.high, 0x1p53);
  while (range.low < range.high) {
    const double middle = range.low + std::floor((range.high - range.low) / 2);
    const double below = ceiling(Interval{range.low, middle});
    const double above = ceiling(Interval{middle + 1, range.high});
    if (!(below > floor) && !(above > floor)) {
      return std::nullopt;
    }
    range = below >= above ? Interval{range.low, middle} : Interval{middle + 1, range.high};
  }
  return range.low;
}

}  // namespace tallywalk
