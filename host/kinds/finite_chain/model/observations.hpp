// Reads the rows of a table as observations of states in time.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tallywalk/finite_chain_result.hpp"
#include "tallywalk/inputs.hpp"

namespace tallywalk {

struct Observation {
  static constexpr std::uint32_t missing = UINT32_MAX;

  std::uint32_t series = 0;
  std::uint32_t row = 0;
  /// This is an index into the states, or `missing`.
  std::uint32_t state = missing;
  /// This is set if the observation before it is of the same series, and one step earlier.
  bool follows_previous = false;
  double time = 0;
};

struct Observations {
  States states;
  /// These are sorted by series, and then by time.
  std::vector<Observation> rows;
  std::vector<std::string> notes;
};

/// The table has the column state, and optionally series and time. The states are those `given`, or
/// else those observed. Throws an `InputError` that points to the first row at fault.
Observations read_observations(const DataTable& table, const States& given);

}  // namespace tallywalk
