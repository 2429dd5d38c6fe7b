// A sampled and an exact law on the integers, side by side.
#pragma once

#include <cstdint>
#include <vector>

#include "host/io/plots/laws.hpp"
#include "tallywalk/law.hpp"

namespace tallywalk {

/// Both laws on the same bins. The list of a law that the result lacks is empty.
struct PairedLaws {
  std::int64_t first = 0;
  std::int64_t width = 1;
  std::size_t size = 0;
  std::vector<std::uint64_t> counts;
  std::vector<double> p;
};

/// Covers all of both laws, in the wider of their bins. Either may be null or empty.
PairedLaws whole_laws(const Histogram* counts, const Law* law);

/// Covers their bulk, for a plot, in at most `most_bins` bins.
PairedLaws bulk_of_laws(const Histogram* counts, const Law* law, std::size_t most_bins);

/// The laws as a plot takes them, where the counts come from so many `draws`.
SharesByBin shares_of(const PairedLaws& laws, std::uint64_t draws);

}  // namespace tallywalk
