// Lets a run be stopped in the middle of a long calculation.
#pragma once

#include <functional>

namespace tallywalk {

/// Long calculations call this every few hundredths of a second, or more often. It runs the
/// listeners of this thread, which throw to abandon the work.
void check_cancellation();

/// Hears the heartbeats of its thread for as long as it lives.
class CancellationCheck {
 public:
  explicit CancellationCheck(std::function<void()> hear);
  CancellationCheck(const CancellationCheck&) = delete;
  CancellationCheck& operator=(const CancellationCheck&) = delete;
  ~CancellationCheck();

 private:
  friend void check_cancellation();

  std::function<void()> hear_;
  CancellationCheck* outer_;
};

}  // namespace tallywalk
