#include "host/kinds/reactions/sampling/value_windows.hpp"

#include <algorithm>
#include <utility>

namespace tallywalk {
namespace {

/// A value as a count under 2^31, or else a number that lies in no window.
std::uint32_t small_count(int value) {
  return value;
}
std::uint32_t small_count(double value) {
  return kernels::is_small_count(value) ? static_cast<std::uint32_t>(value) : UINT32_MAX;
}

}  // namespace

template <class T>
void ValueWindows::add(const kernels::ObservationRows<T>& rows, std::span<ValueCounts> cells) {
  const Window* const windows = windows_.data();
  const int* const observations = rows.observations;
  const std::size_t width = width_;
  const int size = rows.size;
  for (int column = 0; column < rows.width; ++column) {
    const T* const values = &rows.values[column];
    for (int row = 0; row < size; ++row) {
      const std::size_t cell = observations[row] * width + column;
      const Window window = windows[cell];
      const std::uint32_t place = small_count(values[row]) - window.first;
      if (place >= window.size) [[unlikely]] {
        add_outside(cell, values[row], cells[cell]);
      } else if (++window.counts[place] == 0) [[unlikely]] {
        cells[cell].add(values[row], 1 << 16);
      }
    }
  }
}

template void ValueWindows::add(const kernels::ObservationRows<int>&, std::span<ValueCounts>);
template void ValueWindows::add(const kernels::ObservationRows<double>&, std::span<ValueCounts>);

/// Widens the window by half as much again as it needs, unless that outgrows the cell's histogram.
void ValueWindows::add_outside(std::size_t cell, double value, ValueCounts& counts) {
  if (!kernels::is_small_count(value)) {
    return counts.add(value, 1);
  }
  Window& window = windows_[cell];
  const auto state = static_cast<std::int64_t>(value);
  const std::int64_t old_first = window.size == 0 ? state : window.first;
  const std::int64_t low = std::min(old_first, state);
  const std::int64_t end = std::max(old_first + window.size, state + 1);
  if (end - low > 2 * static_cast<std::int64_t>(counts.most_bins(kernels::whole_values))) {
    return counts.add(value, 1);
  }
  const std::int64_t spare = (end - low) / 2 + 2;
  const std::int64_t first = state > old_first ? low : std::max<std::int64_t>(0, low - spare);
  std::vector<std::uint16_t> wider((state < old_first ? end : end + spare) - first);
  std::ranges::copy(memory_[cell], wider.begin() + (old_first - first));
  wider[state - first] = 1;
  memory_[cell] = std::move(wider);
  window = {memory_[cell].data(), static_cast<std::uint32_t>(first),
            static_cast<std::uint32_t>(memory_[cell].size())};
}

void ValueWindows::flush(std::span<ValueCounts> cells) {
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    cells[cell].add_counts(windows_[cell].first, memory_[cell]);
    std::ranges::fill(memory_[cell], 0);
  }
}

}  // namespace tallywalk
