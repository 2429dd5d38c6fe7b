// The chance of ever arriving somewhere, and the mean time that it takes.
#pragma once

#include <cstdint>
#include <vector>

#include "host/exact/reach.hpp"
#include "host/exact/wide.hpp"

namespace tallywalk {

/// The states from `low` to `high`, which the process never leaves, and the arrival there.
struct Trap {
  std::int64_t low = 0;
  std::int64_t high = 0;
  Wide chance = 0;
  /// The mean time given arrival, times the chance.
  Wide time = 0;
};

/// Fills in the arrivals at `traps`, which are in increasing order.
void find_arrivals(const Reach& reach, const Pieces& start, std::vector<Trap>& traps);

/// Completes `exact.first_passage`, whose ends have their states and their `cdf`.
void add_first_passage(const Process& process, const Start& start, BirthDeathExact& exact);

}  // namespace tallywalk
