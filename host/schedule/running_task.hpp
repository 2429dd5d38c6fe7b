// A task in progress, which several threads may share.
#pragma once

#include <atomic>
#include <mutex>

#include "host/schedule/plan.hpp"

namespace tallywalk {

/// One thread calls `prepare`. After that, all of its functions are thread-safe.
class RunningTask {
 public:
  explicit RunningTask(Task task) : task_(std::move(task)) {}

  const Task& task() const { return task_; }
  const Job& job() const { return *job_; }

  /// Loads the task's parts, and finds the ranges that they do not cover.
  void prepare(std::shared_ptr<const Job> job);
  bool is_prepared() const { return prepared_; }
  /// The number of trajectories that no worker has claimed yet.
  std::uint64_t unclaimed() const { return unclaimed_; }

  /// Claims about `wanted` trajectories for one of `sharers` workers, each of which needs `width`
  /// to stay busy. Ranges shrink towards the end, so that all workers finish together.
  Range claim(std::uint64_t wanted, std::uint64_t width, std::uint64_t sharers);
  /// Returns claimed ranges whose counts were dropped, so that they are run again.
  void unclaim(const Ranges& ranges);
  /// Adds a worker's finished ranges to the task's total.
  void submit(LoadedPart part);

  /// Calls `send` with the total, if it has changed since the last call. The calls do not overlap,
  /// so an older total never follows a newer one.
  void flush(const std::function<void(Parts)>& send);
  /// Removes the total and returns it.
  LoadedPart release();

  /// Ends the task with an error, so that no more can be claimed. Only the first error is kept.
  void fail(const Error& error);
  bool has_failed() const { return failed_; }
  Error& error() { return *error_; }

  /// Whether a GPU has taken on the task, and whether CPUs must then keep out of it.
  std::atomic<bool> has_gpu = false;
  std::atomic<bool> is_gpu_only = false;

 private:
  Task task_;
  std::shared_ptr<const Job> job_;
  /// The number of trajectories that were left after `prepare`.
  std::uint64_t size_ = 0;
  std::atomic<bool> prepared_ = false;
  std::atomic<bool> failed_ = false;
  std::atomic<std::uint64_t> unclaimed_ = 0;

  std::mutex claims_mutex_;
  Ranges left_;
  std::optional<Error> error_;

  std::mutex total_mutex_;
  LoadedPart total_;
  bool changed_ = false;
};

}  // namespace tallywalk
