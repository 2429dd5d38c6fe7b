#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "tests/support/instruction_sets.hpp"

namespace tallywalk {

/// Any NaN counts as any other, since back ends differ in their payloads.
inline bool same_bits(const std::vector<double>& first, const std::vector<double>& second) {
  return std::ranges::equal(first, second, [](double a, double b) {
    return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b) ||
           (std::isnan(a) && std::isnan(b));
  });
}

/// The doubles that `compute` returns, which must not depend on the instruction set. The sets
/// differ in their number of lanes, and the baseline has one.
template <class Compute>
std::vector<double> same_on_every_instruction_set(Compute compute) {
  std::optional<std::vector<double>> first;
  on_every_instruction_set([&] {
    if (first) {
      EXPECT_TRUE(same_bits(*first, compute()));
    } else {
      first = compute();
    }
  });
  return *first;
}

}  // namespace tallywalk
