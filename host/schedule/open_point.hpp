// A task in progress, which several threads may share.
#pragma once

#include <atomic>
#include <mutex>

#include "host/schedule/plan.hpp"

namespace tallywalk {

/// One thread prepares it. After that any thread may call any of it.
class OpenPoint {
 public:
  explicit OpenPoint(Task task) : task_(std::move(task)) {}

  const Task& task() const { return task_; }
  const Job& job() const { return *job_; }

  /// Loads the task's parts, and finds what is left to do.
  void prepare(std::shared_ptr<const Job> job);
  bool is_prepared() const { return prepared_; }
  std::uint64_t unclaimed() const { return unclaimed_; }

  /// About `wanted` trajectories, for one of `sharers` workers that `width` keeps busy. Ranges
  /// shrink towards the end, so that all finish together.
  Range claim(std::uint64_t wanted, std::uint64_t width, std::uint64_t sharers);
  void hand_in(LoadedPart part);

  /// Calls `send` with what has been handed in, unless nothing has since the last call. The calls
  /// do not overlap, so older parts never follow newer ones.
  void flush(const std::function<void(Parts)>& send);
  /// All that has been handed in, as one.
  LoadedPart release();

  /// Stops the claims. The first error is kept.
  void fail(const Error& error);
  bool has_failed() const { return failed_; }
  Error& error() { return *error_; }

 private:
  Task task_;
  std::shared_ptr<const Job> job_;
  std::uint64_t size_ = 0;
  std::atomic<bool> prepared_ = false;
  std::atomic<bool> failed_ = false;
  std::atomic<std::uint64_t> unclaimed_ = 0;

  std::mutex claims_mutex_;
  Ranges left_;
  std::optional<Error> error_;

  std::mutex counts_mutex_;
  LoadedPart total_;
  bool changed_ = false;
};

}  // namespace tallywalk
