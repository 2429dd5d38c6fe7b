// The rates of a run of states, in double.
#pragma once

#include <cstdint>
#include <vector>

#include "host/kinds/birth_death/model/process.hpp"

namespace tallywalk {

/// More mass than this in states whose rates are not valid is an error of the study.
inline constexpr double negligible_mass = 1e-11;

struct RateTable {
  std::int64_t first = 0;
  std::vector<double> birth = {};
  std::vector<double> death = {};
  /// The states whose rates are not valid, in order. The table holds 0 for them.
  std::vector<std::int64_t> invalid = {};

  std::int64_t size() const { return std::ssize(birth); }
  std::int64_t last() const { return first + size() - 1; }
  bool covers(std::int64_t low, std::int64_t high) const { return low >= first && high <= last(); }
  Rates at(std::int64_t state) const { return {birth[state - first], death[state - first]}; }
  /// Returns the states from `low` to `high`, which the table covers.
  RateTable slice(std::int64_t low, std::int64_t high) const;
  /// Makes a state absorbing.
  void close(std::int64_t state) { birth[state - first] = death[state - first] = 0; }
  /// Makes each end absorbing through which the process could leave the table.
  void close_open_ends();
};

/// Returns the same values as `Process::rates`, for the states from `low` to `high`.
RateTable tabulate(const Process& process, std::int64_t low, std::int64_t high, double time = 0);

/// Returns roughly how many operations `tabulate` spends on so many states.
double tabulation_cost(const Process& process, std::int64_t states);

/// Serves slices of the rates at one time, and evaluates them again only when asked for new states.
class RateCache {
 public:
  explicit RateCache(const Process& process) : process_(&process) {}
  RateTable slice(std::int64_t low, std::int64_t high);

 private:
  const Process* process_;
  RateTable table_;
};

}  // namespace tallywalk
