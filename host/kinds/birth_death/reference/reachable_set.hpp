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

  /// The rates from the lowest reachable state up to the highest, or to where the rest is known.
  RateTable rates = {};
  /// For the state just above the table, these are the chance of never coming down into it, and the
  /// mean time that coming down takes when it happens.
  double escape = 0;
  double return_time = 0;
  /// The reason why the set could not be found, as a clause. It is empty on success.
  std::string obstacle = {};

  /// Whether the process can go above the table.
  bool open() const { return rates.birth.back() > 0; }
};

ReachableSet find_reachable_set(const Process& process, const Pieces& start);

}  // namespace tallywalk
