// The sampled and the exact law of one time, side by side.
#pragma once

#include <cstdint>
#include <vector>

#include "host/io/paired_laws.hpp"
#include "tallywalk/birth_death_result.hpp"

namespace tallywalk {

/// Covers all of both laws, in the wider of their bins.
PairedLaws whole_laws(const BirthDeathResult& result, std::size_t time);

/// Covers the bulk, for a plot, in at most `most_bins` bins.
PairedLaws bulk_of_laws(const BirthDeathResult& result, std::size_t time, std::size_t most_bins);

/// The mean of a law. It is NaN if there is no law, or if its bins hold several states each.
double mean_of(const std::optional<Law>& law);

}  // namespace tallywalk
