// A landscape of cells whose parameters all differ.
#pragma once

#include "tallywalk/advance.hpp"

namespace tallywalk {

struct Patches {
  std::vector<std::int64_t> populations;
  std::vector<double> lambda;
  std::vector<double> capacity;

  explicit Patches(std::size_t size) {
    for (std::size_t k = 0; k < size; ++k) {
      populations.push_back(static_cast<std::int64_t>(k % 97 == 0 ? 900 : k % 23));
      lambda.push_back(0.5 + 0.1 * static_cast<double>(k % 17));
      capacity.push_back(5 + static_cast<double>(k % 41));
    }
  }

  /// Its parameters are lambda, K and mu.
  static CellModel model(const std::string& name = "logistic") {
    return CellModel::named(name, {}, {"lambda", "K", "mu"}, {.seed = 5});
  }

  /// Advances the cells from `begin` up to `end`, where cell 0 has the number `first`.
  std::uint64_t advance_part(const CellModel& cells, std::size_t begin, std::size_t end,
                             std::uint64_t first, int threads = 1) {
    const std::span<const double> rates = std::span(lambda).subspan(begin, end - begin);
    const std::span<const double> capacities = std::span(capacity).subspan(begin, end - begin);
    return advance(cells, std::span(populations).subspan(begin, end - begin),
                   {rates, capacities, 0.4}, FirstCell(first + begin), {7, 1.0, 1.75},
                   {.threads = threads});
  }
};

/// A first cell from which the numbers cross a multiple of 2^32.
inline constexpr std::uint64_t near_a_carry = (std::uint64_t{3} << 32) - 301;

}  // namespace tallywalk
