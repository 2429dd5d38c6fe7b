// The chance of ever arriving somewhere, and the mean time that it takes.
#pragma once

#include <cstdint>
#include <vector>

#include "host/kinds/birth_death/reference/reachable_set.hpp"
#include "host/numerics/extended_double.hpp"

namespace tallywalk {

/// The states from `low` to `high`, which the process never leaves, and the arrival there.
struct ClosedClass {
  std::int64_t low = 0;
  std::int64_t high = 0;
  ExtendedDouble chance = 0;
  /// The mean time given arrival, times the chance.
  ExtendedDouble time = 0;
};

/// Fills in the arrivals at `classes`, which are in increasing order.
void find_arrivals(const ReachableSet& reach, const Pieces& start,
                   std::vector<ClosedClass>& classes);

/// Completes `exact.first_passage`, whose ends have their states and their `cdf`.
void add_first_passage(const Process& process, const Start& start, BirthDeathExact& exact);

}  // namespace tallywalk
