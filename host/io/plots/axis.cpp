#include "host/io/plots/axis.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tallywalk {
namespace {

/// The step of 1, 2 or 5 times a power of ten that divides `range` into at most seven parts.
double round_step(double range) {
  const double least = range / 7;
  const double decade = std::pow(10.0, std::floor(std::log10(least)));
  return decade * (least <= decade ? 1 : least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
}

std::vector<Tick> round_ticks(double low, double high, double step) {
  // Labels get enough digits to tell neighbouring ticks apart, and for numbers below a million in
  // full.
  const double largest = std::max(std::abs(low), std::abs(high));
  const int needed =
      static_cast<int>(std::floor(std::log10(largest)) - std::floor(std::log10(step))) + 1;
  const int digits = std::max(needed, largest < 1e6 ? 6 : 1);
  std::vector<Tick> ticks;
  for (int k = 0; k < 9; ++k) {
    if (const double value = (std::ceil(low / step) + k) * step; value <= high) {
      ticks.push_back({value, fmt::format("{:.{}g}", value + 0.0, digits)});
    }
  }
  return ticks;
}

}  // namespace

Axis& Axis::use_log(bool wanted) {
  log_ = wanted;
  return *this;
}

Axis& Axis::use_integers() {
  integers_ = true;
  return *this;
}

Axis& Axis::use_names(std::vector<std::string> names) {
  names_ = std::move(names);
  return *this;
}

void Axis::include(double value) {
  if (can_show(value)) {
    low_ = std::min(low_, scaled(value));
    high_ = std::max(high_, scaled(value));
  }
}

void Axis::finish_range(double margin) {
  if (low_ > high_) {
    low_ = high_ = 0;
  }
  if (const double size = std::max(std::abs(low_), std::abs(high_)); high_ - low_ <= 1e-13 * size) {
    low_ -= size / 10;
    high_ += size > 0 ? size / 10 : 1;
  }
  const double spare = margin * (high_ - low_);
  low_ -= low_ == 0 && !log_ ? 0 : spare;
  high_ += spare;
}

std::vector<Tick> Axis::named_ticks() const {
  std::vector<Tick> ticks;
  for (std::size_t k = 0; k < names_.size(); k += (names_.size() + 11) / 12) {
    ticks.push_back({static_cast<double>(k), names_[k]});
  }
  return ticks;
}

std::vector<Tick> Axis::decade_ticks() const {
  std::vector<Tick> ticks;
  const auto add = [&](double value) {
    if (position(value) >= 0 && position(value) <= 1) {
      ticks.push_back({value, fmt::format("{:g}", value)});
    }
  };
  if (high_ - low_ < 2) {
    for (const double multiple : {1, 2, 5, 10, 20, 50, 100, 200, 500}) {
      add(multiple * std::pow(10.0, std::floor(low_)));
    }
    return ticks;
  }
  for (const Tick& power : round_ticks(low_, high_, std::max(1.0, round_step(high_ - low_)))) {
    add(std::pow(10.0, power.value));
  }
  return ticks;
}

std::vector<Tick> Axis::ticks() const {
  if (!names_.empty()) {
    return named_ticks();
  }
  if (log_ && high_ - low_ >= 1) {
    return decade_ticks();
  }
  const double low = log_ ? std::pow(10.0, low_) : low_;
  const double high = log_ ? std::pow(10.0, high_) : high_;
  return round_ticks(low, high, std::max(round_step(high - low), integers_ ? 1.0 : 0.0));
}

bool spans_decades(const std::vector<double>& values) {
  double low = INFINITY;
  double high = 0;
  for (const double value : values) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  return low > 0 && high >= 300 * low;
}

}  // namespace tallywalk
