// Lets a run be stopped in the middle of a long calculation.
#pragma once

#include <functional>

namespace tallywalk {

/// Long calculations call this every few hundredths of a second, or more often. It runs the
/// listeners of this thread, which throw to abandon the work.
void heartbeat();

/// Hears the heartbeats of its thread for as long as it lives.
class HeartbeatListener {
 public:
  explicit HeartbeatListener(std::function<void()> hear);
  HeartbeatListener(const HeartbeatListener&) = delete;
  HeartbeatListener& operator=(const HeartbeatListener&) = delete;
  ~HeartbeatListener();

 private:
  friend void heartbeat();

  std::function<void()> hear_;
  HeartbeatListener* outer_;
};

}  // namespace tallywalk
