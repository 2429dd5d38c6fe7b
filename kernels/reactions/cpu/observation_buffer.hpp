// Collects the observations of a CPU's lanes, so that a sink gets many at once.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/reactions/launcher.hpp"

namespace tallywalk::kernels {

template <class T>
class ObservationBuffer {
 public:
  /// The most rows that are taken at once. So many may be written whatever number is taken.
  static constexpr int most_taken = 64;

  explicit ObservationBuffer(int width)
      : width_(width),
        capacity_(std::clamp(8192 / (width + 1), most_taken, 1024)),
        numbers_(stride()),
        observations_(stride()),
        values_(std::size_t{stride()} * width) {}

  void open(ReactionSink* sink) {
    sink_ = sink;
    size_ = 0;
  }

  /// Returns the next `count` rows, for the caller to fill.
  ObservationRows<T> take(int count) {
    if (size_ >= capacity_) {
      flush();
    }
    size_ += count;
    return rows(size_ - count, count);
  }

  void flush() {
    if (size_ > 0) {
      sink_->add_rows(rows(0, size_));
    }
    size_ = 0;
  }

 private:
  /// An odd multiple of 16 keeps the columns out of each other's cache sets.
  u32 stride() const { return (capacity_ + most_taken + 15) / 16 * 16 | 16; }

  ObservationRows<T> rows(int first, int count) {
    return {
        &numbers_[first], &observations_[first], {values_.data() + first, stride()}, width_, count};
  }

  int width_;
  int capacity_;
  int size_ = 0;
  ReactionSink* sink_ = nullptr;
  std::vector<u32> numbers_;
  std::vector<i32> observations_;
  std::vector<T> values_;
};

}  // namespace tallywalk::kernels
