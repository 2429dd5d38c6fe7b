#include "host/formula/interval.hpp"

#include <cmath>

#include "host/formula/evaluate.hpp"

namespace tallywalk {
namespace {

constexpr double infinity = Interval::infinity;
/// This relative error exceeds the errors of libm and of the functions on lanes, together.
constexpr double function_error = 0x1p-48;

/// A rounded result, stretched to the next double on the side of the exact one: value + error.
Interval rounded(double value, double error) {
  if (std::isnan(value)) {
    return Interval::undefined();
  }
  return {error < 0 ? std::nextafter(value, -infinity) : value,
          error > 0 ? std::nextafter(value, infinity) : value};
}

Interval sum_of(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return rounded(sum, (a - (sum - from_b)) + (b - from_b));
}

Interval product_of(double a, double b) {
  return a == 0 || b == 0 ? Interval::point(std::copysign(0.0, a) * std::copysign(0.0, b))
                          : rounded(a * b, std::fma(a, b, -a * b));
}

/// Encloses a/b, for b >= 0.
Interval quotient_of(double a, double b) {
  return a == 0 ? Interval{} : rounded(a / std::abs(b), std::fma(-a / b, b, a));
}

Interval root_of(double a) {
  const double root = std::sqrt(a);
  return rounded(root, std::fma(-root, root, a));
}

/// The value of a library function, with room for its error.
Interval about(double value) {
  const double room = std::abs(value) * function_error;
  return std::isfinite(value) ? Interval{value - room, value + room} : Interval::point(value);
}

/// Encloses a function that is monotone in each argument.
template <class Function>
Interval at_corners(const Interval& a, const Interval& b, Function f) {
  const auto along_a = [&](double y) {
    return a.low == a.high ? f(a.low, y) : hull(f(a.low, y), f(a.high, y));
  };
  return b.low == b.high ? along_a(b.low) : hull(along_a(b.low), along_a(b.high));
}

Interval undefined_if(bool condition, Interval a) {
  a.maybe_undefined |= condition;
  return a;
}

bool unbounded(const Interval& a) {
  return std::isinf(a.low) || std::isinf(a.high);
}

Interval negate(const Interval& a) {
  return {-a.high, -a.low, a.maybe_undefined};
}

Interval magnitude(const Interval& a) {
  return {std::max({0.0, a.low, -a.high}), std::max({0.0, -a.low, a.high})};
}

Interval add(const Interval& a, const Interval& b) {
  if (unbounded(a) && unbounded(b)) {
    return at_corners(a, b, sum_of);
  }
  return {sum_of(a.low, b.low).low, sum_of(a.high, b.high).high};
}

Interval multiply(const Interval& a, const Interval& b) {
  return undefined_if((a.contains(0) && unbounded(b)) || (b.contains(0) && unbounded(a)),
                      at_corners(a, b, product_of));
}

/// The sign of a zero divisor counts, as it does in double: 1/-n is minus infinity at n = 0.
Interval divide(const Interval& a, const Interval& b) {
  if (std::signbit(b.low)) {
    const Interval below = negate(divide(a, {std::max(0.0, -b.high), -b.low}));
    return std::signbit(b.high) ? below : hull(below, divide(a, {0, b.high}));
  }
  return undefined_if(a.contains(0) && b.low == 0, at_corners(a, b, quotient_of));
}

/// Encloses a^b for a >= 0. On either side of 1 the power is monotone in each argument, and so is
/// its extreme.
Interval power_of_positive(const Interval& a, const Interval& b) {
  return at_corners(a, b, [](double x, double y) {
    return x == 1 || y == 0 || y == 1 ? Interval::point(std::pow(x, y))
                                      : about(std::pow(std::abs(x), y));
  });
}

Interval power(const Interval& a, const Interval& b) {
  if (b.low == 2 && b.high == 2) {
    return multiply(magnitude(a), magnitude(a));
  }
  // An odd negative power of -0 is minus infinity.
  if (!std::signbit(a.low) || (a.low == 0 && b.low > -1)) {
    return power_of_positive(a, b);
  }
  const Interval size = power_of_positive({std::max(-a.high, 0.0), -a.low}, b);
  Interval below = undefined_if(true, hull(size, negate(size)));
  if (b.low == b.high && b.low == std::floor(b.low)) {
    below = std::abs(std::fmod(b.low, 2)) == 1 ? negate(size) : size;
  } else if (std::floor(b.high) < b.low && a.low > -infinity) {
    below = Interval::undefined();
  }
  return a.high >= 0 ? hull(below, power_of_positive({0, a.high}, b)) : below;
}

/// The part of `a` from `least` up, under an increasing function.
template <class Function>
Interval increasing(const Interval& a, double least, Function f) {
  if (a.high < least) {
    return Interval::undefined();
  }
  return {f(std::max(a.low, least)).low, f(a.high).high, a.low < least};
}

Interval exp_of(double x) {
  const Interval value = about(std::exp(x));
  return {x >= 0 ? std::max(value.low, 1.0) : value.low,
          x <= 0 ? std::min(value.high, 1.0) : value.high};
}

/// A range shorter than pi holds at most one extreme, where the slope changes sign.
Interval wave(Op op, const Interval& a) {
  if (!(a.high - a.low < 3)) {
    return {-1, 1, unbounded(a)};
  }
  const auto value = [&](double x) { return about(op == Op::sin ? std::sin(x) : std::cos(x)); };
  const auto slope = [&](double x) { return op == Op::sin ? std::cos(x) : -std::sin(x); };
  const Interval ends = hull(value(a.low), value(a.high));
  const double first = slope(a.low);
  const double last = slope(a.high);
  return {first < 0 && last > 0 ? -1 : std::max(ends.low, -1.0),
          first > 0 && last < 0 ? 1 : std::min(ends.high, 1.0)};
}

/// lgamma is convex between its poles at 0, -1, ...; for x > 0 it is least at 1.4616.
Interval log_gamma(const Interval& a) {
  const auto value = [](double x) {
    const Interval at = about(operation(Op::lgamma).apply(x, 0, 0));
    return x < 0 ? add(at, {-8 * function_error, 8 * function_error}) : at;
  };
  Interval result = hull(value(a.low), value(a.high));
  if (a.low < 0 && a.low < a.high) {
    result.low = -infinity;
    result.high = std::ceil(a.low) <= a.high ? infinity : result.high;
  } else if (a.low < 1.4617 && a.high > 1.4616) {
    result.low = -0.1214863;
  }
  return result;
}

/// Encloses a function that rises, or falls, over the whole line and whose values lie within
/// `range`.
Interval monotone(Op op, const Interval& a, const Interval& range) {
  const auto value = [&](double x) { return about(operation(op).apply(x, 0, 0)); };
  const Interval ends = hull(value(a.low), value(a.high));
  return {std::max(ends.low, range.low), std::min(ends.high, range.high)};
}

Interval logit(const Interval& a) {
  if (a.high < 0 || a.low > 1) {
    return Interval::undefined();
  }
  const Interval inside = {std::max(a.low, 0.0), std::min(a.high, 1.0)};
  return undefined_if(a.low < 0 || a.high > 1, monotone(Op::logit, inside, {-infinity, infinity}));
}

/// Digamma rises for x > 0, and its error is absolute near its root.
Interval digamma(const Interval& a) {
  const Interval room = {-8 * function_error, 8 * function_error};
  return a.low > 0 ? multiply(add(monotone(Op::digamma, a, {-infinity, infinity}), room),
                              add({1, 1}, room))
                   : Interval{-infinity, infinity, true};
}

/// The two terms may cancel, so the error is absolute where the result is small.
Interval log_add_exp(const Interval& a, const Interval& b) {
  const auto value = [](double x, double y) {
    return add(about(operation(Op::log_add_exp).apply(x, y, 0)), {-function_error, function_error});
  };
  return {value(a.low, b.low).low, value(a.high, b.high).high};
}

/// A comparison with NaN is false.
Interval truth(bool sometimes, bool always, const Interval& a, const Interval& b) {
  return {always && !a.maybe_undefined && !b.maybe_undefined ? 1.0 : 0.0,
          sometimes && !a.empty() && !b.empty() ? 1.0 : 0.0};
}

Interval equal(const Interval& a, const Interval& b) {
  return truth(a.low <= b.high && b.low <= a.high, a.low == b.high && a.high == b.low, a, b);
}

Interval choose(const Interval& condition, const Interval& yes, const Interval& no) {
  Interval result = {infinity, -infinity, condition.maybe_undefined};
  if (condition.low < 0 || condition.high > 0) {
    result = hull(result, yes);
  }
  return condition.contains(0) ? hull(result, no) : result;
}

/// The operations that give NaN for NaN, on the numbers in intervals that hold some.
Interval on_numbers(Op op, const Interval& a, const Interval& b) {
  // clang-format off
  switch (op) {
    case Op::add: return add(a, b);
    case Op::subtract: return add(a, negate(b));
    case Op::multiply: return multiply(a, b);
    case Op::divide: return divide(a, b);
    case Op::power: return power(a, b);
    case Op::negate: return negate(a);
    case Op::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::abs: return magnitude(a);
    case Op::sqrt: return increasing(a, 0, root_of);
    case Op::exp: return increasing(a, -infinity, exp_of);
    case Op::log: return increasing(a, 0, [](double x) { return about(std::log(x)); });
    case Op::log1p: return increasing(a, -1, [](double x) { return about(std::log1p(x)); });
    case Op::expm1: return increasing(a, -infinity, [](double x) { return about(std::expm1(x)); });
    case Op::lgamma: return log_gamma(a);
    case Op::sin: case Op::cos: return wave(op, a);
    case Op::floor: return {std::floor(a.low), std::floor(a.high)};
    case Op::tanh: case Op::erf: return monotone(op, a, {-1, 1});
    case Op::logistic: return monotone(op, a, {0, 1});
    case Op::logit: return logit(a);
    case Op::log1p_exp: return monotone(op, a, {0, infinity});
    case Op::log_add_exp: return log_add_exp(a, b);
    case Op::log_erfc: return monotone(op, a, {-infinity, infinity});
    case Op::digamma: return digamma(a);
    default: return {-infinity, infinity, true};
  }
  // clang-format on
}

struct Intervals {
  using Value = Interval;
  std::span<const Interval> variables;

  static Interval constant(double value) { return Interval::point(value); }
  Interval variable(int slot) const { return variables[slot]; }

  /// `b` repeats `a` for an operation with one argument.
  static Interval apply(Op op, const Interval& a, const Interval& b, const Interval& c) {
    // clang-format off
    switch (op) {
      case Op::less: return truth(a.low < b.high, a.high < b.low, a, b);
      case Op::less_equal: return truth(a.low <= b.high, a.high <= b.low, a, b);
      case Op::greater: return apply(Op::less, b, a, c);
      case Op::greater_equal: return apply(Op::less_equal, b, a, c);
      case Op::equal: return equal(a, b);
      case Op::not_equal: return add({1, 1}, negate(equal(a, b)));
      case Op::choose: return choose(a, b, c);
      case Op::multiply_no_nan: return choose(a, apply(Op::multiply, a, b, b), {0, 0});
      default: break;
    }
    // clang-format on
    const Interval result =
        undefined_if(a.maybe_undefined || b.maybe_undefined,
                     a.empty() || b.empty() ? Interval::undefined() : on_numbers(op, a, b));
    // NaN^0 and 1^NaN are 1.
    const bool one = op == Op::power &&
                     ((a.maybe_undefined && b.contains(0)) || (b.maybe_undefined && a.contains(1)));
    return one ? hull(result, {1, 1}) : result;
  }
};

}  // namespace

Interval enclose(Op op, const Interval& a, const Interval& b, const Interval& c) {
  return Intervals::apply(op, a, b, c);
}

Interval enclose(const Formula& formula, std::span<const Interval> variables) {
  return evaluate(formula, Intervals{variables});
}

}  // namespace tallywalk
