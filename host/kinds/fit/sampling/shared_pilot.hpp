// Lets the worker threads of a run, which all wait for its pilot, do the pilot's work together.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>

#include "host/kinds/fit/sampling/mixture.hpp"

namespace tallywalk {

/// It starts no threads, so it keeps to those that the scheduler gave to the job.
class SharedPilot {
 public:
  /// Returns once `pilot` has run to its end. The first caller runs it, and the others take items
  /// of its loops. If it throws, the next caller starts it again.
  void run_once(const std::function<void(const ForEach&)>& pilot);

 private:
  void for_each(std::size_t count, const std::function<void(std::size_t)>& item);
  void take_items(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_running_ = false;
  bool is_done_ = false;
  /// The current loop: its body, its length, its next free index, and the threads within it.
  const std::function<void(std::size_t)>* item_ = nullptr;
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  int busy_ = 0;
  std::exception_ptr error_;
};

}  // namespace tallywalk
