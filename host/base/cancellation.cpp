#include "host/base/cancellation.hpp"

#include <utility>

namespace tallywalk {
namespace {

/// The thread's newest check. It points into the thread's own stack, and is null between calls of
/// the library.
thread_local CancellationCheck* innermost = nullptr;

}  // namespace

CancellationCheck::CancellationCheck(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost, this)) {}

CancellationCheck::~CancellationCheck() {
  innermost = outer_;
}

void check_cancellation() {
  // The checks are suspended while they run, since a progress callback may call the library.
  struct Suspension {
    CancellationCheck* first = std::exchange(innermost, nullptr);
    ~Suspension() { innermost = first; }
  } const suspension;
  for (const CancellationCheck* next = suspension.first; next != nullptr; next = next->outer_) {
    next->check_();
  }
}

}  // namespace tallywalk
