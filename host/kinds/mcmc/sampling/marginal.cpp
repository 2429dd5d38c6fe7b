#include "host/kinds/mcmc/sampling/marginal.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numeric>
#include <utility>

namespace tallywalk {
namespace {

double quantile_of(std::span<const double> sorted, double level) {
  return sorted[static_cast<std::size_t>(level * static_cast<double>(sorted.size()))];
}

/// The inverse of the next power of two above `width`. Multiplying by it loses no digit.
double inverse_unit_for(double width) {
  return std::scalbn(1.0, -std::ilogb(std::clamp(width, 1e-300, 1e300)) - 1);
}

/// About two standard deviations, and never 0.
double spread_of(std::span<const double> sorted) {
  for (const double width :
       {quantile_of(sorted, 0.84) - quantile_of(sorted, 0.16), sorted.back() - sorted.front(),
        std::abs(quantile_of(sorted, 0.5)) * 0x1p-20}) {
    if (width > 0) {
      return width;
    }
  }
  return 0x1p-20;
}

/// If the draws lie on one side of `origin` at distances that span decades, returns the distance
/// within which next to none lie. Otherwise it returns infinity.
double nearest_to(std::span<const double> sorted, double origin) {
  const bool is_above = sorted.front() >= origin;
  const auto distance = [&](double level) {
    return std::abs(quantile_of(sorted, is_above ? level : 1 - level) - origin);
  };
  const bool is_one_sided = std::isfinite(origin) && (is_above || sorted.back() <= origin);
  return is_one_sided && distance(0.98) > 30 * distance(0.02) ? distance(0.005) : INFINITY;
}

/// Bins of equal ratio, from `nearest` out to `farthest`.
kernels::Binning logarithmic_bins(double origin, double nearest, double farthest, int bins_a_side) {
  const double most_octaves = std::min(bins_a_side, 1000) - 4;
  const double unit = std::max({nearest / 2, farthest * std::exp2(-most_octaves), 1e-300});
  const double octaves = std::max(std::log2(farthest / unit), 0.0) + 2;
  const int bits = std::clamp(std::ilogb(bins_a_side / octaves), 0, 7);
  return {origin, inverse_unit_for(unit), INFINITY, origin, bits};
}

}  // namespace

kernels::Standardisation choose_standardisation(std::span<const double> sorted) {
  assert(!sorted.empty());
  const double range = sorted.back() - sorted.front();
  return {quantile_of(sorted, 0.5), inverse_unit_for(std::max(spread_of(sorted), range * 0x1p-20))};
}

kernels::Binning choose_binning(std::span<const double> sorted, Bounds support, bool is_discrete,
                                kernels::TallyColumns shape) {
  const int bins_a_side = static_cast<int>(shape.bins() / 2);
  const double median = quantile_of(sorted, 0.5);
  // With many columns, coarser bins keep the occupied ones in a cache.
  const int bits = shape.is_large() ? 4 : (shape.reported > 8 && !is_discrete ? 5 : 7);
  if (is_discrete) {
    // Every edge is then halfway between two integers.
    const double width = std::max(spread_of(sorted), std::exp2(bits - 1));
    return {median + 0.5, inverse_unit_for(width), INFINITY, median + 0.5, bits};
  }
  const auto [low, high] = support;
  const double nearest = std::min(nearest_to(sorted, low), nearest_to(sorted, high));
  if (std::isfinite(nearest) && std::isfinite(high - low)) {
    kernels::Binning binning = logarithmic_bins(low, nearest, high - low, bins_a_side);
    binning.split = std::midpoint(low, high);
    binning.upper_origin = high;
    return binning;
  }
  for (const double origin : {low, high, 0.0}) {
    if (const double near = nearest_to(sorted, origin); std::isfinite(near)) {
      const double far = std::max(sorted.back() - origin, origin - sorted.front());
      return logarithmic_bins(origin, near, std::min(far, 1e300) * 0x1p8, bins_a_side);
    }
  }
  return {median, inverse_unit_for(spread_of(sorted) / (bits < 7 ? 2 : 1)), INFINITY, median, bits};
}

Marginal::Marginal(std::span<const std::uint64_t> counts, const PilotReport::Column& column,
                   Bounds support)
    : is_discrete_(column.is_discrete) {
  const kernels::Binning& binning = column.binning;
  const std::size_t bins_a_side = counts.size() / 2;
  const std::size_t per_octave = std::size_t{1} << binning.octave_bits;
  const auto distance = [&](std::size_t bin) {
    const double fraction = static_cast<double>(bin % per_octave) / static_cast<double>(per_octave);
    const double t = std::scalbn(1 + fraction, static_cast<int>(bin / per_octave)) - 1;
    return bin == bins_a_side ? INFINITY : t / binning.inverse_unit;
  };
  const auto add_rising = [&] {
    for (std::size_t bin = 0; bin < bins_a_side; ++bin) {
      counts_.push_back(counts[2 * bin]);
      edges_.push_back(std::min(binning.origin + distance(bin + 1), binning.split));
    }
  };
  const auto add_falling = [&] {
    for (std::size_t bin = bins_a_side; bin-- > 0;) {
      counts_.push_back(counts[2 * bin + 1]);
      edges_.push_back(std::max(binning.upper_origin - distance(bin), edges_.back()));
    }
  };
  if (std::isinf(binning.split)) {
    edges_ = {-INFINITY};
    add_falling();
    add_rising();
  } else {
    edges_ = {binning.origin};
    add_rising();
    add_falling();
  }
  const double margin = is_discrete_ ? 0.5 : 0;
  for (double& edge : edges_) {
    edge = std::clamp(edge, support.low - margin, support.high + margin);
  }
}

double Marginal::quantile(double level) const {
  double wanted = level * static_cast<double>(std::reduce(counts_.begin(), counts_.end()));
  std::size_t bin = 0;
  while (bin + 1 < counts_.size() && wanted > static_cast<double>(counts_[bin])) {
    wanted -= static_cast<double>(counts_[bin++]);
  }
  if (std::isinf(edges_[bin]) || std::isinf(edges_[bin + 1])) {
    return NAN;
  }
  const double x =
      std::lerp(edges_[bin], edges_[bin + 1], wanted / static_cast<double>(counts_[bin]));
  // Adding 0 turns -0 into 0.
  return is_discrete_ ? std::ceil(x - 0.5) + 0.0 : x;
}

RealHistogram Marginal::histogram(std::size_t most_bins) const {
  const auto is_filled = [](std::uint64_t count) { return count > 0; };
  const std::size_t first = std::ranges::find_if(counts_, is_filled) - counts_.begin();
  const std::size_t last =
      counts_.rend() - std::find_if(counts_.rbegin(), counts_.rend(), is_filled) - 1;
  RealHistogram result;
  if (first == counts_.size()) {
    return result;
  }
  // Bins without width, which lie beyond the support or the split, are joined to their neighbours.
  std::size_t wide_bins = 0;
  for (std::size_t bin = first; bin <= last; ++bin) {
    wide_bins += edges_[bin + 1] > edges_[bin] ? 1 : 0;
  }
  std::size_t joined = 1;
  while (wide_bins / joined + 4 > most_bins) {
    joined *= 2;
  }
  result.edges = {edges_[first / joined * joined]};
  std::uint64_t pending = 0;
  for (std::size_t bin = first / joined * joined; bin <= last; bin += joined) {
    pending = std::reduce(&counts_[bin], &counts_[bin] + joined, pending);
    if (edges_[bin + joined] > result.edges.back()) {
      result.counts.push_back(std::exchange(pending, 0));
      result.edges.push_back(edges_[bin + joined]);
    }
  }
  if (!result.counts.empty()) {
    result.counts.back() += pending;
  }
  return result;
}

}  // namespace tallywalk
