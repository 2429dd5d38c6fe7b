// A law of starting states, as the kernels draw from it.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/random/stream.hpp"

namespace tallywalk {

/// States with their weights, in any order. At least one weight is positive.
using StateWeights = std::vector<std::pair<std::int64_t, double>>;

/// Each state's chance is rounded to a multiple of 2^-64. States that this leaves without a chance
/// are left out, so a weight of 0 is never drawn.
struct StartTable {
  explicit StartTable(StateWeights weights);

  kernels::StartCuts view() const { return {cuts.data(), static_cast<int>(states.size())}; }

  /// The states in increasing order.
  std::vector<std::int64_t> states;
  /// The distribution function at each state but the last, times 2^64.
  std::vector<std::uint64_t> cuts;
  /// The most probable state.
  std::int64_t mode = 0;
};

}  // namespace tallywalk
