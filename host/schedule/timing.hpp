// The scheduler's periods. None of them changes a result.
#pragma once

#include <algorithm>
#include <chrono>

namespace tallywalk {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// How long a range should take, and how often progress is reported.
inline constexpr std::chrono::milliseconds tick{100};
/// How often a worker adds its tally to its task's, in a run that saves.
inline constexpr std::chrono::milliseconds submit_period{250};
inline constexpr std::chrono::milliseconds save_period{1000};

/// Repeats an action once a period, or less often where that would take over a `share` of the time.
class PeriodicTimer {
 public:
  explicit PeriodicTimer(Clock::duration period, double share = 0.01)
      : period_(period), share_(share), due_(Clock::now() + period) {}

  template <class Action>
  void if_due(Action action) {
    if (const auto start = Clock::now(); start >= due_) {
      action();
      const auto end = Clock::now();
      // A disk may stall once, so only two slow calls in a row lengthen the period.
      const Clock::duration cost = std::min(last_cost_, end - start);
      last_cost_ = end - start;
      due_ = end + std::max(period_, std::chrono::duration_cast<Clock::duration>(cost / share_));
    }
  }

 private:
  Clock::duration period_;
  double share_;
  Clock::time_point due_;
  Clock::duration last_cost_{};
};

}  // namespace tallywalk
