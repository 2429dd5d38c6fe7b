#include "host/kinds/fit/sampling/shared_pilot.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "host/base/cancellation.hpp"

namespace tallywalk {

void SharedPilot::run_once(const std::function<void(const ForEach&)>& pilot) {
  std::unique_lock lock(mutex_);
  while (is_running_) {
    take_items(lock);
    changed_.wait_until(lock, std::chrono::system_clock::now() + std::chrono::milliseconds(20),
                        [&] { return !is_running_ || next_ < count_; });
    lock.unlock();
    check_cancellation();
    lock.lock();
  }
  if (is_done_) {
    return;
  }
  is_running_ = true;
  lock.unlock();
  const auto end = [&](bool is_done) {
    lock.lock();
    is_running_ = false;
    is_done_ = is_done;
    changed_.notify_all();
  };
  try {
    pilot([this](std::size_t count, const auto& item) { for_each(count, item); });
  } catch (...) {
    end(false);
    throw;
  }
  end(true);
}

void SharedPilot::for_each(std::size_t count, const std::function<void(std::size_t)>& item) {
  std::unique_lock lock(mutex_);
  item_ = &item;
  count_ = count;
  next_ = 0;
  changed_.notify_all();
  try {
    take_items(lock);
  } catch (...) {
    changed_.wait(lock, [&] { return busy_ == 0; });
    error_ = nullptr;
    throw;
  }
  changed_.wait(lock, [&] { return busy_ == 0; });
  if (error_) {
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
}

/// Runs items of the current loop until none is free. The lock is held on entry and on exit. An
/// error ends the loop, and is thrown both here and by the thread that runs the pilot.
void SharedPilot::take_items(std::unique_lock<std::mutex>& lock) {
  while (next_ < count_) {
    const std::size_t begin = next_;
    const std::size_t end = next_ = std::min(count_, begin + 1 + count_ / 128);
    std::exception_ptr error;
    ++busy_;
    lock.unlock();
    try {
      for (std::size_t index = begin; index < end; ++index) {
        (*item_)(index);
      }
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (--busy_ == 0) {
      changed_.notify_all();
    }
    if (error) {
      next_ = count_;
      error_ = error;
      std::rethrow_exception(error);
    }
  }
}

}  // namespace tallywalk
