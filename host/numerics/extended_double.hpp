// Numbers with the precision of a double and an exponent that does not run out.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <vector>

namespace tallywalk {

/// A number that is not negative, and may be infinite. Products along a chain can pass 1e100000,
/// which this type holds. A product with 0 is 0.
class ExtendedDouble {
 public:
  ExtendedDouble(double value = 0) : ExtendedDouble(value, 0) {}

  static ExtendedDouble exp(double power) {
    const double steps = std::round(power / (bits * std::numbers::ln2));
    const double rest = std::clamp(power - steps * (bits * std::numbers::ln2), -200.0, 200.0);
    return {std::exp(rest), static_cast<std::int64_t>(steps)};
  }

  /// Gives 0 or infinity outside the range of a double.
  explicit operator double() const {
    const auto exponent = static_cast<int>(std::clamp<std::int64_t>(exponent_, -4, 4));
    return exponent == 0 ? mantissa_ : std::ldexp(mantissa_, exponent * bits);
  }
  bool is_zero() const { return mantissa_ == 0; }

  friend double log(ExtendedDouble x) {
    return std::log(x.mantissa_) + static_cast<double>(x.exponent_) * (bits * std::numbers::ln2);
  }
  friend ExtendedDouble operator*(ExtendedDouble a, ExtendedDouble b) {
    return a.is_zero() || b.is_zero()
               ? ExtendedDouble()
               : ExtendedDouble(a.mantissa_ * b.mantissa_, a.exponent_ + b.exponent_);
  }
  friend ExtendedDouble operator/(ExtendedDouble a, ExtendedDouble b) {
    return {a.mantissa_ / b.mantissa_, a.exponent_ - b.exponent_};
  }
  friend ExtendedDouble operator+(ExtendedDouble a, ExtendedDouble b) {
    if (a.exponent_ < b.exponent_) {
      std::swap(a, b);
    }
    const std::int64_t gap = a.exponent_ - b.exponent_;
    return gap > 1
               ? a
               : ExtendedDouble(a.mantissa_ + b.mantissa_ * (gap == 0 ? 1 : 1 / base), a.exponent_);
  }
  ExtendedDouble& operator+=(ExtendedDouble other) { return *this = *this + other; }
  friend bool operator<(ExtendedDouble a, ExtendedDouble b) {
    return a.exponent_ == b.exponent_ ? a.mantissa_ < b.mantissa_ : a.exponent_ < b.exponent_;
  }

 private:
  // The value is mantissa * base^exponent, with the mantissa from base^(-1/2) up to base^(1/2).
  static constexpr int bits = 512;
  static constexpr double base = 0x1p512;
  /// Infinity has this exponent, and 0 has its negative.
  static constexpr std::int64_t extreme = std::int64_t{1} << 60;

  ExtendedDouble(double mantissa, std::int64_t exponent)
      : mantissa_(mantissa), exponent_(exponent) {
    if (mantissa >= 0x1p-256 && mantissa < 0x1p256) [[likely]] {
      return;
    }
    if (mantissa == 0 || std::isinf(mantissa)) {
      exponent_ = mantissa == 0 ? -extreme : extreme;
      return;
    }
    for (; mantissa_ >= 0x1p256; ++exponent_) {
      mantissa_ /= base;
    }
    for (; mantissa_ > 0 && mantissa_ < 0x1p-256; --exponent_) {
      mantissa_ *= base;
    }
  }

  double mantissa_;
  std::int64_t exponent_;
};

/// Returns each weight's share of the sum of the weights.
inline std::vector<double> shares_of(const std::vector<ExtendedDouble>& weights) {
  const ExtendedDouble total = std::accumulate(weights.begin(), weights.end(), ExtendedDouble());
  std::vector<double> shares(weights.size());
  std::ranges::transform(weights, shares.begin(), [total](ExtendedDouble weight) {
    return static_cast<double>(weight / total);
  });
  return shares;
}

}  // namespace tallywalk
