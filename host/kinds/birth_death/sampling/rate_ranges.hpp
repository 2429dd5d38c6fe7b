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

/// Encloses the rates by interval arithmetic. It refers to the process, whose rates must be
/// formulas or lists.
class RateRanges {
 public:
  explicit RateRanges(const Process& process);

  /// Returns an object that gives the same ranges within these states and times, at less cost.
  RateRanges narrowed(StateRange states, TimeInterval period) const;
  /// Returns the range of the birth rate, then that of the death rate. State 0 must be alone in its
  /// range.
  std::array<Interval, 2> over(StateRange states, TimeInterval period) const;
  /// Returns roughly the number of interval operations in one call of `over`.
  double cost() const;

 private:
  const Process* process_;
  /// The formulas of birth and death. One is empty if its rate is a list.
  std::array<std::optional<Formula>, 2> formulas_;
};

}  // namespace tallywalk
