// The one place where the library starts threads, and a parallel loop that is built on it.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "host/base/cancellation.hpp"
#include "host/schedule/ranges.hpp"
#include "host/schedule/timing.hpp"
#include "tallywalk/options.hpp"

namespace tallywalk {

inline constexpr int max_threads = 4096;

/// The number of threads that `Options::threads` asks for, where 0 means all that may be used.
int thread_count(int asked);

/// Threads that run one function together, and stop at the first error. It is thread-safe.
class ThreadTeam {
 public:
  /// Calls `body(thread, team_size)` on each thread, in the default floating-point environment, and
  /// then throws the team's error if it has one. Thread 0 is the caller's. Inside another OpenMP
  /// region the team may be smaller than `threads`.
  void run(int threads, const std::function<void(int, int)>& body);
  /// Starts one more thread, which `run` waits for. Only a thread of `run` itself may call this.
  void add(std::function<void()> body);

  /// Asks all threads to stop, as an exception from `body` does. Only the first error is kept.
  void stop(std::exception_ptr error);
  /// Stops the team with an error that matters more than any earlier one.
  void replace_error(std::exception_ptr error);
  std::exception_ptr error() const;

  bool is_stopping() const { return is_stopping_; }
  bool was_stopped(Clock::duration ago) const {
    return is_stopping_ && Clock::now() >= stopped_at_ + ago;
  }

 private:
  void run_guarded(const std::function<void()>& body) noexcept;

  mutable std::mutex mutex_;
  std::vector<std::jthread> added_;
  std::exception_ptr error_;
  /// It is written once, before `is_stopping_` is set.
  Clock::time_point stopped_at_;
  std::atomic<bool> is_stopping_ = false;
};

/// Calls the progress callback once a tick. Only the caller's thread may use it.
class ProgressReporter {
 public:
  explicit ProgressReporter(const Options& options) : options_(options) {}

  /// Throws `Cancelled` if the callback returns false.
  template <class Measure>
  void poll(Measure progress) {
    if (options_.progress) {
      timer_.if_due([&] { report(progress()); });
    }
  }

 private:
  void report(const Progress& progress) const;

  const Options& options_;
  PeriodicTimer timer_{tick};
};

/// The limits on how many items a thread claims at once.
struct ChunkLimits {
  std::uint64_t fewest;
  std::uint64_t most;
};

/// Shares the items from 0 up to `count` among threads, with progress and cancellation. It is for
/// calls that may last only microseconds, and so need none of `ThreadPool`'s tasks and tallies.
class ParallelLoop {
 public:
  ParallelLoop(std::uint64_t count, ChunkLimits limits, const Options& options);

  /// Runs `body` once on each thread. It sets up what the thread needs, and calls `for_each_chunk`.
  void run(const std::function<void()>& body);

  template <class Action>
  void for_each_chunk(Action action) {
    for (std::uint64_t begin = 0; (begin = next_.fetch_add(chunk_size_)) < count_;) {
      const Range chunk{begin, std::min(begin + chunk_size_, count_)};
      action(chunk);
      done_ += chunk.size();
      check_cancellation();
    }
  }

 private:
  std::uint64_t count_;
  int threads_;
  std::uint64_t chunk_size_;
  bool reports_progress_;
  ProgressReporter reporter_;
  ThreadTeam team_;
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
};

}  // namespace tallywalk
