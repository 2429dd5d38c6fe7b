// Counts small whole values in plain arrays, so that they seldom reach the exact sums.
#pragma once

#include "host/kinds/reactions/sampling/value_counts.hpp"

namespace tallywalk {

/// Each cell has a window of counters over the values that it has seen. The counters have 16 bits,
/// which keeps those of a fine grid of times in the cache.
class ValueWindows {
 public:
  /// An observation has `width` cells.
  ValueWindows(std::size_t cells, int width) : width_(width), windows_(cells), memory_(cells) {}

  /// What does not fit a window or its counters goes straight to the `cells`.
  template <class T>
  void add(const kernels::ObservationRows<T>& rows, std::span<ValueCounts> cells);
  /// Moves all the counts to the `cells`.
  void flush(std::span<ValueCounts> cells);

 private:
  struct Window {
    std::uint16_t* counts = nullptr;
    std::uint32_t first = 0;
    std::uint32_t size = 0;
  };

  void add_outside(std::size_t cell, double value, ValueCounts& counts);

  std::size_t width_;
  std::vector<Window> windows_;
  std::vector<std::vector<std::uint16_t>> memory_;
};

}  // namespace tallywalk
