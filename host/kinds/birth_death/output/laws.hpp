// The sampled and the exact law of one time, side by side.
#pragma once

#include <cstdint>
#include <vector>

#include "tallywalk/birth_death_result.hpp"

namespace tallywalk {

/// Both laws on the same bins. The list of a law that the result lacks is empty.
struct PairedLaws {
  std::int64_t first = 0;
  std::int64_t width = 1;
  std::size_t size = 0;
  std::vector<std::uint64_t> counts;
  std::vector<double> p;
};

/// Covers all of both laws, in the wider of their bins.
PairedLaws whole_laws(const BirthDeathResult& result, std::size_t time);

/// Covers the bulk, for a plot, in at most `most_bins` bins.
PairedLaws bulk_of_laws(const BirthDeathResult& result, std::size_t time, std::size_t most_bins);

/// The mean of a law. It is NaN if there is no law, or if its bins hold several states each.
double mean_of(const std::optional<Law>& law);

}  // namespace tallywalk
