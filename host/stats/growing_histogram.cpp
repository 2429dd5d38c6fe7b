#include "host/stats/growing_histogram.hpp"

#include <algorithm>
#include <bit>

namespace tallywalk {

std::span<const std::uint64_t> GrowingHistogram::used() const {
  if (bins_.empty()) {
    return {};
  }
  return std::span(bins_).subspan((low_ >> shift_) - first_bin_,
                                  (high_ >> shift_) - (low_ >> shift_) + 1);
}

void GrowingHistogram::cover(std::int64_t low, std::int64_t high) {
  low = std::min(low, low_);
  high = std::max(high, high_);
  if ((low >> shift_) < first_bin_ || (high >> shift_) >= first_bin_ + std::ssize(bins_)) {
    const int shift = std::countr_zero<std::uint64_t>(law_width(low, high, most_entries_));
    const std::int64_t needed = (high >> shift) - (low >> shift) + 1;
    // Spare bins on both sides keep the cost of growing linear.
    const auto size = std::min<std::int64_t>(2 * needed + 16, most_entries_);
    const std::int64_t first_bin = std::max<std::int64_t>(0, (low >> shift) - (size - needed) / 2);
    std::vector<std::uint64_t> bins(size);
    std::int64_t bin = low_ >> shift_;
    for (const std::uint64_t count : used()) {
      bins[(bin++ >> (shift - shift_)) - first_bin] += count;
    }
    bins_ = std::move(bins);
    first_bin_ = first_bin;
    shift_ = shift;
  }
  low_ = low;
  high_ = high;
}

void GrowingHistogram::merge(const GrowingHistogram& other) {
  if (other.bins_.empty()) {
    return;
  }
  cover(other.low_, other.high_);
  std::int64_t bin = other.low_ >> other.shift_;
  for (const std::uint64_t count : other.used()) {
    bins_[(bin++ >> (shift_ - other.shift_)) - first_bin_] += count;
  }
}

void GrowingHistogram::save(Words& words) const {
  words.push_back(low_);
  words.push_back(high_);
  append_list(words, used());
}

void GrowingHistogram::load(WordReader& words) {
  const auto low = static_cast<std::int64_t>(words.word());
  const auto high = static_cast<std::int64_t>(words.word());
  const auto counts = words.list();
  if (!counts.empty()) {
    WordReader::expect(0 <= low && low <= high && high < INT64_MAX / 2);
    cover(low, high);
    WordReader::expect(counts.size() == used().size());
    std::ranges::copy(counts, bins_.begin() + ((low >> shift_) - first_bin_));
  }
}

Histogram GrowingHistogram::histogram() const {
  const auto counts = used();
  return {counts.empty() ? 0 : low_ >> shift_ << shift_,
          std::int64_t{1} << shift_,
          {counts.begin(), counts.end()}};
}

}  // namespace tallywalk
