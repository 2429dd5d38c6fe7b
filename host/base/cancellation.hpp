// Lets a run be stopped in the middle of a long calculation.
#pragma once

#include <functional>

namespace tallywalk {

/// Long calculations call this every few hundredths of a second, or more often. It runs this
/// thread's checks, innermost first, which throw to abandon the work.
void check_cancellation();

/// While it lives, each `check_cancellation` on its thread calls `check`.
class CancellationCheck {
 public:
  explicit CancellationCheck(std::function<void()> check);
  CancellationCheck(const CancellationCheck&) = delete;
  CancellationCheck& operator=(const CancellationCheck&) = delete;
  ~CancellationCheck();

 private:
  friend void check_cancellation();

  std::function<void()> check_;
  CancellationCheck* outer_;
};

}  // namespace tallywalk
