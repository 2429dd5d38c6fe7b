#include "host/base/heartbeat.hpp"

#include <utility>

namespace tallywalk {
namespace {

/// Points into the thread's own stack, and is null between calls of the library.
thread_local HeartbeatListener* innermost = nullptr;

}  // namespace

HeartbeatListener::HeartbeatListener(std::function<void()> hear)
    : hear_(std::move(hear)), outer_(std::exchange(innermost, this)) {}

HeartbeatListener::~HeartbeatListener() {
  innermost = outer_;
}

void heartbeat() {
  // A listener does not hear what it calls itself.
  struct Silence {
    HeartbeatListener* first = std::exchange(innermost, nullptr);
    ~Silence() { innermost = first; }
  } const silence;
  for (const HeartbeatListener* next = silence.first; next != nullptr; next = next->outer_) {
    next->hear_();
  }
}

}  // namespace tallywalk
