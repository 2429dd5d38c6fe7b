#include "host/kinds/mcmc/sampling/marginal.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tallywalk {
namespace {

using kernels::bins_per_octave;

constexpr std::size_t bins_a_side = kernels::histogram_bins / 2;
constexpr std::size_t most_shown_bins = 256;

/// Dividing by a power of two loses no digit.
kernels::Standardisation standardisation_at(double centre, double least_unit) {
  return {centre, std::scalbn(1.0, -std::ilogb(std::clamp(least_unit, 1e-300, 1e300)) - 1)};
}

}  // namespace

kernels::Standardisation choose_standardisation(std::span<const double> sorted, bool is_discrete) {
  const auto quantile = [&](double level) {
    return sorted[static_cast<std::size_t>(level * static_cast<double>(sorted.size()))];
  };
  const double median = quantile(0.5);
  const double spread = quantile(0.84) - quantile(0.16);
  if (is_discrete) {
    // Every edge is then halfway between two integers.
    return standardisation_at(median + 0.5, std::max(spread, bins_per_octave / 2.0));
  }
  // A variable of one sign that spans decades gets bins of equal ratio.
  const auto [least, most] = std::minmax({std::abs(quantile(0.02)), std::abs(quantile(0.98))});
  if ((sorted.front() > 0 || sorted.back() < 0) && most > 30 * least) {
    return standardisation_at(0, std::max(least / 2, most * 0x1p-20));
  }
  for (const double width : {spread, sorted.back() - sorted.front(), std::abs(median) * 0x1p-20}) {
    if (width > 0) {
      return standardisation_at(median, width);
    }
  }
  return standardisation_at(median, 0x1p-20);
}

Marginal::Marginal(std::span<const std::uint64_t> counts, kernels::Standardisation standardisation,
                   bool is_discrete)
    : counts_(counts.size()), standardisation_(standardisation), is_discrete_(is_discrete) {
  for (std::size_t k = 0; k < bins_a_side; ++k) {
    counts_[bins_a_side + k] = counts[2 * k];
    counts_[bins_a_side - 1 - k] = counts[2 * k + 1];
  }
}

double Marginal::edge(std::size_t bin) const {
  const std::size_t out = bin < bins_a_side ? bins_a_side - bin : bin - bins_a_side;
  const double fraction = static_cast<double>(out % bins_per_octave) / bins_per_octave;
  const double z = out == bins_a_side
                       ? INFINITY
                       : std::scalbn(1 + fraction, static_cast<int>(out / bins_per_octave)) - 1;
  return standardisation_.centre + (bin < bins_a_side ? -z : z) / standardisation_.inverse_unit;
}

double Marginal::quantile(double level) const {
  double wanted = level * static_cast<double>(std::reduce(counts_.begin(), counts_.end()));
  std::size_t bin = 0;
  while (bin + 1 < counts_.size() && wanted > static_cast<double>(counts_[bin])) {
    wanted -= static_cast<double>(counts_[bin++]);
  }
  if (bin == 0 || bin + 1 == counts_.size()) {
    return NAN;
  }
  const double x = std::lerp(edge(bin), edge(bin + 1), wanted / static_cast<double>(counts_[bin]));
  // Adding 0 turns -0 into 0.
  return is_discrete_ ? std::ceil(x - 0.5) + 0.0 : x;
}

RealHistogram Marginal::histogram() const {
  const auto is_filled = [](std::uint64_t count) { return count > 0; };
  const std::size_t first = std::ranges::find_if(counts_, is_filled) - counts_.begin();
  const std::size_t last =
      counts_.rend() - std::find_if(counts_.rbegin(), counts_.rend(), is_filled) - 1;
  RealHistogram result;
  if (first == counts_.size()) {
    return result;
  }
  std::size_t joined = 1;
  while (last / joined - first / joined >= most_shown_bins) {
    joined *= 2;
  }
  result.edges.push_back(edge(first / joined * joined));
  for (std::size_t bin = first / joined * joined; bin <= last; bin += joined) {
    result.counts.push_back(std::reduce(&counts_[bin], &counts_[bin] + joined));
    result.edges.push_back(edge(bin + joined));
  }
  return result;
}

}  // namespace tallywalk
