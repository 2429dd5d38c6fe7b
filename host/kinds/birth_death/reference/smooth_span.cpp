#include "host/kinds/birth_death/reference/smooth_span.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "host/formula/evaluate.hpp"
#include "host/formula/interval.hpp"

namespace tallywalk {
namespace {

/// How a value varies with time over a span, from best to worst. What is rough over a range of
/// states may still be smooth for each of them.
enum class Smoothness { steady, smooth, rough, rough_over_states };

double width(const Interval& x) {
  return x.high - x.low;
}

/// Tells whether x stays away from 0, where 1/x, log x and roots change on ever shorter scales.
bool clear_of_zero(const Interval& x) {
  return (x.low > 0 && x.high <= 4 * x.low) || (x.high < 0 && x.low >= 4 * x.high);
}

/// Tells whether e^x changes by a modest factor, or stays far smaller than it changes.
bool gentle_exponent(double low, double high) {
  return high < -700 || high - low <= 4 + std::max(0.0, -high) / 2;
}

bool gentle_power(const Interval& base, const Interval& exponent, const Interval& power) {
  const double largest = std::max(std::abs(power.low), std::abs(power.high));
  if (width(exponent) == 0 && exponent.low >= 0 && exponent.low == std::floor(exponent.low) &&
      (exponent.low <= 4 || largest < 1e-20)) {
    return true;
  }
  const double least = std::min(std::abs(power.low), std::abs(power.high));
  return clear_of_zero(base) && gentle_exponent(std::log(least), std::log(largest));
}

struct SmoothnessAnalysis {
  struct Value {
    Interval range = {};
    Smoothness smoothness = Smoothness::steady;
    bool has_state = false;
  };
  Interval states;
  Interval times;

  static Value constant(double value) { return {Interval::point(value)}; }

  Value variable(int slot) const {
    return slot == RateFunction::time_slot ? Value{times, Smoothness::smooth}
                                           : Value{states, Smoothness::steady, width(states) > 0};
  }

  static Value apply(Op op, const Value& a, const Value& b, const Value& c) {
    if (const Value* only = selected(op, a, b, c)) {
      return *only;
    }
    Value result{enclose(op, a.range, b.range, c.range),
                 std::max({a.smoothness, b.smoothness, c.smoothness}),
                 a.has_state || b.has_state || c.has_state};
    if (result.range.low >= result.range.high) {
      return {result.range};
    }
    if (result.smoothness == Smoothness::smooth && !keeps_smooth(op, a, b, result.range)) {
      result.smoothness = result.has_state ? Smoothness::rough_over_states : Smoothness::rough;
    }
    return result;
  }

  /// Returns the argument that a choice passes on throughout, if there is one.
  static const Value* selected(Op op, const Value& a, const Value& b, const Value& c) {
    if (op == Op::choose) {
      return !a.range.contains(0) ? &b : width(a.range) == 0 ? &c : nullptr;
    }
    if (op != Op::min && op != Op::max) {
      return nullptr;
    }
    const bool a_is_least = a.range.high <= b.range.low;
    if (!a_is_least && b.range.high > a.range.low) {
      return nullptr;
    }
    return a_is_least == (op == Op::min) ? &a : &b;
  }

  static bool keeps_smooth(Op op, const Value& a, const Value& b, const Interval& result) {
    switch (op) {
      case Op::add:
      case Op::subtract:
      case Op::multiply:
      case Op::negate:
        return true;
      case Op::divide:
        return b.smoothness == Smoothness::steady || clear_of_zero(b.range);
      case Op::power:
        return gentle_power(a.range, b.range, result);
      case Op::choose:
        return a.smoothness == Smoothness::steady;
      case Op::abs:
        return a.range.low >= 0 || a.range.high <= 0;
      case Op::sqrt:
      case Op::log:
      case Op::lgamma:
        return clear_of_zero(a.range);
      case Op::log1p:
        return clear_of_zero({1 + a.range.low, 1 + a.range.high});
      case Op::exp:
      case Op::expm1:
        return gentle_exponent(a.range.low, a.range.high);
      case Op::sin:
      case Op::cos:
        return width(a.range) <= 3;
      default:
        // The operation is a comparison, floor, min or max that may switch.
        return false;
    }
  }
};

class SpanSearch {
 public:
  SpanSearch(const Process& process, double from, double to, double sliver)
      : process_(process), from_(from), sliver_(sliver), span_{to, true} {}

  /// Shortens the span until it is smooth for these states, halving their range where that helps.
  void fit(std::int64_t low, std::int64_t high) {
    const Interval states{static_cast<double>(low), static_cast<double>(high)};
    Smoothness found = smoothness(states, span_.end);
    if (found == Smoothness::rough_over_states) {
      const std::int64_t middle = low + (high - low) / 2;
      fit(low, middle);
      fit(middle + 1, high);
      return;
    }
    if (found == Smoothness::rough) {
      found = shorten(states);
    }
    span_.steady &= found != Smoothness::smooth;
  }

  const SmoothSpan& span() const { return span_; }

 private:
  Smoothness smoothness(const Interval& states, double end) {
    ++span_.evaluations;
    Smoothness worst = Smoothness::steady;
    for (const RateFunction* rate : {&process_.birth(), &process_.death()}) {
      if (rate->depends_on_time()) {
        worst = std::max(
            worst, evaluate(*rate->formula(), SmoothnessAnalysis{states, {from_, end}}).smoothness);
      }
    }
    return worst;
  }

  /// Bisects on the bits of the end, which are ordered as the times are.
  Smoothness shorten(const Interval& states) {
    constexpr std::int64_t roundings = 8;
    auto bad = std::bit_cast<std::int64_t>(span_.end);
    auto good = std::min(std::bit_cast<std::int64_t>(from_ + sliver_) + roundings, bad);
    Smoothness found = smoothness(states, std::bit_cast<double>(good));
    span_.sliver |= found > Smoothness::smooth;
    while (found <= Smoothness::smooth && bad - good > 1) {
      const std::int64_t middle = good + (bad - good) / 2;
      const Smoothness trial = smoothness(states, std::bit_cast<double>(middle));
      (trial <= Smoothness::smooth ? good : bad) = middle;
      found = trial <= Smoothness::smooth ? trial : found;
    }
    span_.end = std::bit_cast<double>(good);
    return found;
  }

  const Process& process_;
  double from_;
  double sliver_;
  SmoothSpan span_;
};

}  // namespace

SmoothSpan smooth_span(const Process& process, std::int64_t low, std::int64_t high, double from,
                       double to, double sliver) {
  SpanSearch search(process, from, to, sliver);
  search.fit(low, high);
  return search.span();
}

}  // namespace tallywalk
