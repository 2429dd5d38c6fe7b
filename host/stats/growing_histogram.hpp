// A histogram of integers whose range is not known beforehand.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/base/words.hpp"
#include "tallywalk/law.hpp"

namespace tallywalk {

/// A histogram whose bins double in width as its states spread. The result depends only on what
/// was added, because bins are aligned to multiples of their width.
class GrowingHistogram {
 public:
  explicit GrowingHistogram(std::size_t most_entries) : most_entries_(most_entries) {}

  void add(std::int64_t state, std::uint64_t count) {
    if (state < low_ || state > high_) {
      cover(state, state);
    }
    bins_[(state >> shift_) - first_bin_] += count;
  }
  void merge(const GrowingHistogram& other);
  void save(Words& words) const;
  void load(WordReader& words);
  Histogram histogram() const;

 private:
  void cover(std::int64_t low, std::int64_t high);
  /// Returns the bins from the lowest state's to the highest's.
  std::span<const std::uint64_t> used() const;

  std::size_t most_entries_;
  std::int64_t low_ = INT64_MAX;
  std::int64_t high_ = -1;
  int shift_ = 0;
  std::int64_t first_bin_ = 0;
  std::vector<std::uint64_t> bins_;
};

}  // namespace tallywalk
