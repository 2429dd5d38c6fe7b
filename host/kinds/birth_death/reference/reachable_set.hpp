// All the states that matter to a process in the long run.
#pragma once

#include <cstdint>
#include <string>

#include "host/kinds/birth_death/reference/pieces.hpp"
#include "host/kinds/birth_death/reference/rate_table.hpp"

namespace tallywalk {

struct ReachableSet {
  /// The most states that the table may have.
  static constexpr std::int64_t max_states = 1 << 23;

  /// From the lowest state within reach, up to the highest or to where the rest is known.
  RateTable rates = {};
  /// From the state above the table: the chance of never coming down into it, and the mean time
  /// that coming down takes when it happens.
  double escape = 0;
  double return_time = 0;
  /// Why the rest is not known, as a clause; empty if it is.
  std::string obstacle = {};

  /// Whether the process can go above the table.
  bool open() const { return rates.birth.back() > 0; }
};

ReachableSet find_reachable_set(const Process& process, const Pieces& start);

}  // namespace tallywalk
