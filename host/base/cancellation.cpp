#include "host/base/cancellation.hpp"

#include <utility>

namespace tallywalk {
namespace {

/// Points into the thread's own stack, and is null between calls of the library.
thread_local CancellationCheck* innermost = nullptr;

}  // namespace

CancellationCheck::CancellationCheck(std::function<void()> hear)
    : hear_(std::move(hear)), outer_(std::exchange(innermost, this)) {}

CancellationCheck::~CancellationCheck() {
  innermost = outer_;
}

void check_cancellation() {
  // A listener does not hear what it calls itself.
  struct Silence {
    CancellationCheck* first = std::exchange(innermost, nullptr);
    ~Silence() { innermost = first; }
  } const silence;
  for (const CancellationCheck* next = silence.first; next != nullptr; next = next->outer_) {
    next->hear_();
  }
}

}  // namespace tallywalk
