#include "host/io/paired_laws.hpp"

#include <algorithm>
#include <numeric>

namespace tallywalk {
namespace {

/// The states from `low` to `high`, in bins that are multiples of `grain`.
struct Extent {
  std::int64_t low = INT64_MAX;
  std::int64_t high = -1;
  std::int64_t grain = 1;
};

/// Leaves out at most the share `tail` at each end.
template <class Value>
void include(Extent& extent, const Binned<Value>& law, double tail) {
  const auto& values = law.values;
  const double cut = tail * std::accumulate(values.begin(), values.end(), 0.0);
  const auto outside = [cut](const auto& first, const auto& last) {
    double sum = 0;
    return std::find_if(first, last, [&](Value value) { return (sum += value) > cut; }) - first;
  };
  const std::int64_t end = std::ssize(values) - outside(values.rbegin(), values.rend());
  if (end > 0) {
    extent.low =
        std::min(extent.low, law.first + outside(values.begin(), values.end()) * law.width);
    extent.high = std::max(extent.high, law.first + end * law.width - 1);
    extent.grain = std::max(extent.grain, law.width);
  }
}

template <class Value>
std::vector<Value> regrouped(const Binned<Value>& law, const PairedLaws& bins) {
  std::vector<Value> values(bins.size);
  std::int64_t offset = law.first - bins.first;
  for (const Value value : law.values) {
    if (offset >= 0 && offset / bins.width < std::ssize(values)) {
      values[offset / bins.width] += value;
    }
    offset += law.width;
  }
  return values;
}

PairedLaws pair_laws(const Histogram* counts, const Law* law, double tail, std::int64_t most_bins) {
  counts = counts != nullptr && !counts->values.empty() ? counts : nullptr;
  law = law != nullptr && !law->values.empty() ? law : nullptr;
  Extent extent;
  if (counts != nullptr) {
    include(extent, *counts, tail);
  }
  if (law != nullptr) {
    include(extent, *law, tail);
  }
  PairedLaws paired;
  if (extent.high < 0) {
    return paired;
  }
  paired.first = extent.low / extent.grain * extent.grain;
  paired.width = ((extent.high - paired.first) / extent.grain / most_bins + 1) * extent.grain;
  paired.size = (extent.high - paired.first) / paired.width + 1;
  if (counts != nullptr) {
    paired.counts = regrouped(*counts, paired);
  }
  if (law != nullptr) {
    paired.p = regrouped(*law, paired);
  }
  return paired;
}

}  // namespace

PairedLaws whole_laws(const Histogram* counts, const Law* law) {
  return pair_laws(counts, law, 0, 2 * static_cast<std::int64_t>(max_law_entries(1)));
}

PairedLaws bulk_of_laws(const Histogram* counts, const Law* law, std::size_t most_bins) {
  return pair_laws(counts, law, 0.002, static_cast<std::int64_t>(most_bins));
}

SharesByBin shares_of(const PairedLaws& laws, std::uint64_t draws) {
  SharesByBin shares{.exact = laws.p};
  for (std::int64_t k = 0; k <= static_cast<std::int64_t>(laws.size); ++k) {
    shares.edges.push_back(static_cast<double>(laws.first + k * laws.width) - 0.5);
  }
  for (const std::uint64_t count : laws.counts) {
    shares.sampled.push_back(static_cast<double>(count) / static_cast<double>(draws));
  }
  return shares;
}

}  // namespace tallywalk
