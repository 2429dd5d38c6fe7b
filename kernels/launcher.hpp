// What the CPU and CUDA launchers of every kind have in common.
#pragma once

#include <algorithm>

#include "kernels/lanes/types.hpp"

namespace tallywalk::kernels {

/// Runs batches of trajectories or chains on one CPU thread or one GPU. A CUDA failure throws a
/// `DeviceError`.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// The fewest trajectories that keep the device busy.
  virtual u32 width() const = 0;
  /// The most trajectories in one batch.
  virtual u32 capacity() const = 0;
};

/// Calls `run(first, count)` for consecutive batches of at most `capacity` of the numbers from
/// `begin` up to `end`. Lanes hold only the low word of a number, so no batch crosses a multiple of
/// 2^32.
template <class Run>
void for_each_batch(u64 begin, u64 end, u32 capacity, Run run) {
  constexpr u64 low_words = u64{1} << 32;
  while (begin < end) {
    const u64 count = std::min({end - begin, u64{capacity}, low_words - begin % low_words});
    run(begin, static_cast<u32>(count));
    begin += count;
  }
}

}  // namespace tallywalk::kernels
