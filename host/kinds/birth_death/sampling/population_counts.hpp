// Counts of N(t) at each observation time. They are all integers, so they merge exactly in any
// order.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "host/stats/growing_histogram.hpp"
#include "kernels/birth_death/binned_populations.hpp"
#include "tallywalk/birth_death_result.hpp"

namespace tallywalk {

class PopulationCounts {
 public:
  /// The states of `ends` and 0 are counted apart, since a bin may hold others too.
  PopulationCounts(std::size_t times, std::vector<std::int64_t> ends);

  std::size_t times() const { return columns_.size(); }

  /// Notes that `count` trajectories were in `state` at the observation numbered `time`.
  void add(std::size_t time, std::int64_t state, std::uint64_t count = 1) {
    Column& column = columns_[time];
    column.histogram.add(state, count);
    const Uint128 square = static_cast<Uint128>(state) * static_cast<std::uint64_t>(state);
    column.sums[total] += count;
    column.sums[first_moment] += static_cast<Uint128>(state) * count;
    column.sums[square_low] += static_cast<Uint128>(static_cast<std::uint64_t>(square)) * count;
    column.sums[square_high] += (square >> 64) * count;
    column.sums[at_zero] += state == 0 ? count : 0;
    for (std::size_t end = 0; end < ends_.size(); ++end) {
      column.sums[at_first_end + end] += state == ends_[end] ? count : 0;
    }
  }

  /// Adds populations that a GPU has binned. Their stops are the first and last of `ends`.
  void add(const kernels::BinnedPopulations& binned);

  void merge(const PopulationCounts& other);
  void save(Words& words) const;
  void load(WordReader& words);
  /// Returns the whole sample except its paths.
  BirthDeathSample sample(const std::vector<double>& times) const;

 private:
  using Uint128 = unsigned __int128;
  /// The sum of squares is square_high * 2^64 + square_low, so that neither part can overflow.
  enum Sum { total, first_moment, square_low, square_high, at_zero, at_first_end, at_second_end };

  struct Column {
    GrowingHistogram histogram;
    std::array<Uint128, at_second_end + 1> sums = {};
  };

  static double variance(const Column& column);

  std::vector<Column> columns_;
  std::vector<std::int64_t> ends_;
};

}  // namespace tallywalk
