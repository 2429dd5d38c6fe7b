// Lets the workers that wait for a run's pilot share its steps.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

namespace tallywalk {

/// It is thread-safe, but only one thread at a time may call `share`.
class WaitingWorkers {
 public:
  /// Calls `task(k)` for each k below `count`, on this thread and on any that are in `help`. It
  /// then throws the error of a task, if one had any.
  void share(int count, const std::function<void(int)>& task);
  /// Lends this thread for a few hundredths of a second, or until `dismiss` is called.
  void help();
  void dismiss();
  /// Whether any thread has come to help.
  bool has_helpers() const;

 private:
  /// Runs tasks until none is left to claim.
  void run_tasks(std::unique_lock<std::mutex>& lock);

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void(int)>* task_ = nullptr;
  int unclaimed_ = 0;
  int unfinished_ = 0;
  std::exception_ptr error_;
  bool has_helpers_ = false;
  bool is_dismissed_ = false;
};

}  // namespace tallywalk
