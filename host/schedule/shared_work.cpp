#include "host/schedule/shared_work.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "host/base/cancellation.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

thread_local SharedWork* work_in_scope = nullptr;

/// Waits for a few hundredths of a second, or until `is_ready`, which it returns.
template <class Predicate>
bool wait_briefly(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                  Predicate is_ready) {
  return changed.wait_until(lock, std::chrono::system_clock::now() + std::chrono::milliseconds(20),
                            is_ready);
}

void for_each_alone(std::size_t count, const SharedWork::Item& item) {
  for (std::size_t index = 0; index < count; ++index) {
    item(index);
  }
}

}  // namespace

SharedWork::Scope::Scope(SharedWork* work) : outer_(std::exchange(work_in_scope, work)) {}

SharedWork::Scope::~Scope() {
  work_in_scope = outer_;
}

void SharedWork::run_once(const std::function<void()>& task) {
  if (is_done_) {
    return;
  }
  std::unique_lock lock(mutex_);
  while (is_running_) {
    has_helpers_ = true;
    wait_briefly(changed_, lock, [&] { return !is_running_ || next_ < count_; });
    take_items(lock);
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
    const Scope scope(this);
    task();
  } catch (...) {
    end(false);
    throw;
  }
  end(true);
}

void SharedWork::for_each(std::size_t count, const Item& item) {
  std::unique_lock lock(mutex_);
  if (item_ != nullptr || count < 2) {
    lock.unlock();
    return for_each_alone(count, item);
  }
  item_ = &item;
  count_ = count;
  next_ = 0;
  error_rank_ = SIZE_MAX;
  changed_.notify_all();
  const auto unlocked = [&](const auto& action) {
    lock.unlock();
    try {
      action();
      lock.lock();
    } catch (...) {
      lock.lock();
      fail(0, std::current_exception());
    }
  };
  if (wake_helpers_) {
    unlocked(wake_helpers_);
  }
  take_items(lock);
  while (!wait_briefly(changed_, lock, [&] { return busy_ == 0; })) {
    unlocked(check_cancellation);
  }
  item_ = nullptr;
  if (error_) {
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
}

bool SharedWork::has_items() const {
  const std::lock_guard lock(mutex_);
  return next_ < count_;
}

void SharedWork::help() {
  std::unique_lock lock(mutex_);
  take_items(lock);
}

/// The lock is held on entry and on exit.
void SharedWork::take_items(std::unique_lock<std::mutex>& lock) {
  while (next_ < count_) {
    std::size_t index = next_;
    const std::size_t end = next_ = std::min(count_, index + 1 + count_ / 128);
    std::exception_ptr error;
    std::size_t rank = 0;
    ++busy_;
    lock.unlock();
    try {
      const Scope no_nested_sharing(nullptr);
      const CancellationCheck check([&] {
        if (error_rank_ <= index) {
          throw Cancelled();
        }
      });
      for (; index < end; ++index) {
        (*item_)(index);
      }
    } catch (const Cancelled&) {
      error = std::current_exception();
      rank = error_rank_ <= index ? SIZE_MAX : 0;
    } catch (...) {
      error = std::current_exception();
      rank = index + 1;
    }
    lock.lock();
    if (error) {
      fail(rank, error);
    }
    if (--busy_ == 0) {
      changed_.notify_all();
    }
  }
}

void SharedWork::fail(std::size_t rank, std::exception_ptr error) {
  next_ = count_;
  if (rank < error_rank_) {
    error_rank_ = rank;
    error_ = std::move(error);
  }
}

void for_each_shared(std::size_t count, const SharedWork::Item& item) {
  work_in_scope != nullptr ? work_in_scope->for_each(count, item) : for_each_alone(count, item);
}

}  // namespace tallywalk
