// The law of a birth-death start, as the kernels draw from it.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/random/stream.hpp"
#include "tallywalk/birth_death.hpp"

namespace tallywalk {

/// The distribution function is rounded to multiples of 2^-32. States that this leaves without a
/// chance are left out, so a weight of 0 is never drawn.
struct StartTable {
  explicit StartTable(const Start& start);

  kernels::StartCuts view() const { return {cuts.data(), static_cast<int>(states.size())}; }

  /// Increasing.
  std::vector<std::int64_t> states;
  std::vector<std::uint32_t> cuts;
  /// The most probable state.
  std::int64_t mode = 0;
};

}  // namespace tallywalk
