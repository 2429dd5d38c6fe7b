// The tally of a reaction study.
#pragma once

#include <bit>

#include "host/kinds/reactions/model/model.hpp"
#include "host/kinds/reactions/sampling/value_counts.hpp"

namespace tallywalk {

using Checksums = std::array<kernels::u64, kernels::checksum_count>;

/// Adds the values of a trajectory, from its cell `first_cell` on, to the checksum that covers it.
template <class Values>
void add_to_checksums(Checksums& checksums, std::uint64_t number, std::size_t first_cell,
                      const Values& values, int count) {
  if (number < kernels::checksummed_trajectories) {
    std::uint64_t sum = 0;
    for (int k = 0; k < count; ++k) {
      sum += kernels::checksum_term(first_cell + k, values[k]);
    }
    checksums[std::bit_width(number)] += sum;
  }
}

struct ReactionCounts {
  explicit ReactionCounts(const ReactionModel& model);

  /// There is a cell for each quantity at each time, then for each outcome, and then for `given`.
  std::vector<ValueCounts> cells;
  Checksums checksums = {};

  void merge(const ReactionCounts& other);
  void save(Words& words) const;
  void load(WordReader& words);
  /// Everything but the paths.
  ReactionSample sample(const ReactionModel& model) const;
};

}  // namespace tallywalk
