#include "host/kinds/mcmc/sampling/pilot/waiting_workers.hpp"

#include <chrono>
#include <utility>

namespace tallywalk {

void WaitingWorkers::run_tasks(std::unique_lock<std::mutex>& lock) {
  while (unclaimed_ > 0) {
    const int number = --unclaimed_;
    std::exception_ptr error;
    lock.unlock();
    try {
      (*task_)(number);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    error_ = error_ ? error_ : error;
    if (--unfinished_ == 0) {
      changed_.notify_all();
    }
  }
}

void WaitingWorkers::share(int count, const std::function<void(int)>& task) {
  std::unique_lock lock(mutex_);
  task_ = &task;
  unclaimed_ = unfinished_ = count;
  changed_.notify_all();
  run_tasks(lock);
  changed_.wait(lock, [&] { return unfinished_ == 0; });
  if (error_) {
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
}

void WaitingWorkers::help() {
  const auto end = std::chrono::system_clock::now() + std::chrono::milliseconds(20);
  std::unique_lock lock(mutex_);
  has_helpers_ = true;
  while (changed_.wait_until(lock, end, [&] { return unclaimed_ > 0 || is_dismissed_; }) &&
         !is_dismissed_ && std::chrono::system_clock::now() < end) {
    run_tasks(lock);
  }
}

void WaitingWorkers::dismiss() {
  const std::lock_guard lock(mutex_);
  is_dismissed_ = true;
  changed_.notify_all();
}

bool WaitingWorkers::has_helpers() const {
  const std::lock_guard lock(mutex_);
  return has_helpers_;
}

}  // namespace tallywalk
