// The populations at one observation, as a GPU counts them.
#pragma once

#include <span>

#include "kernels/lanes/types.hpp"

namespace tallywalk::kernels {

/// The places of the sums over the populations. The first three have two words each: the sums of
/// the low and of the high 32 bits of a population, or of one half of its 128-bit square.
struct PopulationSum {
  enum : int {
    state = 0,
    square_low = 2,
    square_high = 4,
    at_zero = 6,
    at_first_stop,
    at_second_stop,
    count
  };
};

struct BinnedPopulations {
  u32 observation;
  /// The extremes of these populations, or of these and others that go to the same counts.
  i64 lowest;
  i64 highest;
  /// A population n is counted in `bins[(n >> shift) - first_bin]`. The bins are no wider than
  /// `law_width` makes them for those extremes.
  int shift;
  i64 first_bin;
  std::span<const unsigned long long> sums;
  std::span<const unsigned long long> bins;
};

}  // namespace tallywalk::kernels
