// Proved ranges of a process's rates, over ranges of states and times.
#pragma once

#include <array>
#include <cstdint>

#include "host/formula/interval.hpp"
#include "host/kinds/birth_death/model/process.hpp"

namespace tallywalk {

/// The states from `first` to `last`.
struct StateRange {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

/// The times from `from` up to, but not including, `until`.
struct TimeInterval {
  double from = 0;
  double until = 0;

  double length() const { return until - from; }
};

/// Refers to the process, whose rates must be formulas or lists.
class RateRanges {
 public:
  explicit RateRanges(const Process& process);

  /// The same ranges within these states and times, at less cost.
  RateRanges narrowed(StateRange states, TimeInterval period) const;
  /// Birth, then death. State 0 must be alone in its range.
  std::array<Interval, 2> over(StateRange states, TimeInterval period) const;
  /// Roughly the interval operations of one call.
  double cost() const;

 private:
  const Process* process_;
  /// Empty for a list.
  std::array<std::optional<Formula>, 2> formulas_;
};

}  // namespace tallywalk
