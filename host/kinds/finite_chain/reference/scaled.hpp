// Positive numbers of any size. The ratios within a stationary law can pass 1e100000.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace tallywalk {

/// mantissa * 2^(512 level), where the mantissa is 0 or lies between 2^-256 and 2^256.
class Scaled {
 public:
  Scaled(double mantissa = 0, std::int64_t level = 0) : mantissa_(mantissa), level_(level) {
    for (; mantissa_ >= 0x1p256; ++level_) {
      mantissa_ *= 0x1p-512;
    }
    for (; mantissa_ < 0x1p-256 && mantissa_ > 0; --level_) {
      mantissa_ *= 0x1p512;
    }
  }

  bool positive() const { return mantissa_ > 0; }
  /// 0 or infinite outside the range of double.
  double value() const {
    return level_ == 0 ? mantissa_
                       : std::ldexp(mantissa_, 512 * std::clamp<std::int64_t>(level_, -3, 3));
  }

  friend Scaled operator*(Scaled a, Scaled b) {
    return {a.mantissa_ * b.mantissa_, a.level_ + b.level_};
  }
  /// `b` is positive.
  friend Scaled operator/(Scaled a, Scaled b) {
    return {a.mantissa_ / b.mantissa_, a.level_ - b.level_};
  }
  Scaled& operator+=(Scaled other) {
    if (!positive() || (other.positive() && other.level_ > level_)) {
      std::swap(*this, other);
    }
    const std::int64_t below = level_ - other.level_;
    const double factor = below == 0 ? 1 : below == 1 ? 0x1p-512 : 0;
    return *this = {mantissa_ + other.mantissa_ * factor, level_};
  }

 private:
  double mantissa_;
  std::int64_t level_;
};

/// Each weight's share of their sum.
inline std::vector<double> shares_of(const std::vector<Scaled>& weights) {
  Scaled total;
  for (const Scaled weight : weights) {
    total += weight;
  }
  std::vector<double> shares;
  shares.reserve(weights.size());
  for (const Scaled weight : weights) {
    shares.push_back((weight / total).value());
  }
  return shares;
}

}  // namespace tallywalk
