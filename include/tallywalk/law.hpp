// Distributions on the integers, in bins.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tallywalk {

/// Entry k covers the `width` states from `first + k*width`. The width is a power of two, and
/// `first` is a multiple of it.
template <class Value>
struct Binned {
  std::int64_t first = 0;
  std::int64_t width = 1;
  std::vector<Value> values = {};

  /// The last state of the last bin.
  std::int64_t last() const { return first + std::ssize(values) * width - 1; }

  /// The entry whose bin holds `state`, or 0 outside the bins.
  Value at(std::int64_t state) const {
    const auto entry = static_cast<std::size_t>((state - first) / width);
    return state >= first && entry < values.size() ? values[entry] : Value{};
  }

  /// The first state at which the entries add up to `mass`, taking each bin as evenly filled.
  double quantile(double mass) const {
    double below = 0;
    std::int64_t start = first;
    for (const Value value : values) {
      const auto here = static_cast<double>(value);
      if (here > 0 && below + here >= mass) {
        const double states = std::ceil((mass - below) / here * static_cast<double>(width));
        return static_cast<double>(start) + std::clamp<double>(states, 1, width) - 1;
      }
      below += here;
      start += width;
    }
    return NAN;
  }
};

/// `bins` in bins of a `width` that is no smaller.
template <class Value>
Binned<Value> coarsened(const Binned<Value>& bins, std::int64_t width) {
  Binned<Value> wide{bins.first / width * width, width};
  if (!bins.values.empty()) {
    wide.values.resize((bins.last() - wide.first) / width + 1);
  }
  for (std::int64_t k = 0; k < std::ssize(bins.values); ++k) {
    wide.values[(bins.first + k * bins.width - wide.first) / width] += bins.values[k];
  }
  return wide;
}

using Law = Binned<double>;
using Histogram = Binned<std::uint64_t>;

/// The most entries that each law of a study with `times` observations may have.
constexpr std::size_t max_law_entries(std::size_t times) {
  return std::min<std::size_t>(65'536, (std::size_t{1} << 24) / std::max<std::size_t>(times, 1));
}

/// The narrowest bins that cover the states `low` to `high` with at most `entries` entries.
constexpr std::int64_t law_width(std::int64_t low, std::int64_t high, std::size_t entries) {
  std::int64_t width = 1;
  while (static_cast<std::size_t>(high / width - low / width) >= entries) {
    width *= 2;
  }
  return width;
}

}  // namespace tallywalk
