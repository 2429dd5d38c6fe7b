// The times that the scheduler goes by. None of them changes a result.
#pragma once

#include <algorithm>
#include <chrono>

namespace tallywalk {

using Clock = std::chrono::steady_clock;

/// How long a range should take, and how often progress is reported.
inline constexpr std::chrono::milliseconds tick{100};
inline constexpr std::chrono::milliseconds hand_in_period{250};
inline constexpr std::chrono::milliseconds save_period{1000};

/// Repeats a chore once a period, or less often where that would take over 1% of the time.
class PeriodicTimer {
 public:
  explicit PeriodicTimer(Clock::duration period) : period_(period), due_(Clock::now() + period) {}

  template <class Action>
  void if_due(Action action) {
    if (const auto start = Clock::now(); start >= due_) {
      action();
      const auto end = Clock::now();
      // One slow turn may be the disk's doing, so it takes two to slow the pace.
      const Clock::duration cost = std::min(last_cost_, end - start);
      last_cost_ = end - start;
      due_ = end + std::max(period_, 100 * cost);
    }
  }

 private:
  Clock::duration period_;
  Clock::time_point due_;
  Clock::duration last_cost_{};
};

}  // namespace tallywalk
