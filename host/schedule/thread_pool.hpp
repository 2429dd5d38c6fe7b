// The threads of one process, which work through the tasks that a desk gives them.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>

#include "host/schedule/devices.hpp"
#include "host/schedule/open_point.hpp"
#include "host/schedule/timing.hpp"

namespace tallywalk {

class ThreadPool;

/// Where a crew's tasks come from, and where their results go.
class TaskSource {
 public:
  virtual ~TaskSource() = default;

  // Any thread calls these.
  /// May be empty although more will come.
  virtual std::vector<Task> lease() = 0;
  virtual void deliver(Delivery delivery) = 0;
  virtual bool is_done() const = 0;

  // The caller's thread alone calls these.
  /// Does what is due, and returns whether `lease` or `is_done` may have news.
  virtual bool poll(ThreadPool& pool) = 0;
  virtual Progress progress(const ThreadPool& pool) const = 0;
  /// The last call. `error` is what stopped the crew, if anything did.
  virtual void close(ThreadPool& pool, const std::exception_ptr& error) = 0;
};

/// Each thread takes a point of its own while there are any, and then helps with the others'.
class ThreadPool {
 public:
  /// With `shared`, other processes work on the plan too.
  ThreadPool(const Plan& plan, const WorkerSlots& slots, const Options& options, TaskSource& source,
             bool shared);

  /// Returns when the desk is done. The first error on any thread stops the others, and is thrown.
  void run();

  /// Gives the desk the parts of the tasks in progress.
  void flush();
  /// The trajectories that have been run.
  std::uint64_t sampled() const { return sampled_; }
  int threads() const { return threads_; }
  bool used_gpu() const { return used_gpu_; }

 private:
  struct ActiveTask {
    std::shared_ptr<OpenPoint> point;
    int threads = 1;
  };
  using ActiveTasks = std::list<ActiveTask>;

  void serve(int thread, int team) noexcept;
  void work(const Device& device, bool leader);
  std::optional<ActiveTasks::iterator> join(bool leader);
  std::optional<ActiveTasks::iterator> find_task();
  void contribute(OpenPoint& point, const Device& device);
  void sample(OpenPoint& point, const Device& device, bool only_if_quick);
  void leave(ActiveTasks::iterator active);
  void conclude(OpenPoint& point);
  void flush(OpenPoint& point);

  void lead();
  void poll() noexcept;
  void stop(std::exception_ptr error);
  bool is_past(Clock::duration delay) const {
    return stopping_ && Clock::now() >= stopped_ + delay;
  }

  const Plan& plan_;
  const WorkerSlots& slots_;
  const Options& options_;
  TaskSource& source_;
  bool shared_;
  PeriodicTimer reporting_{tick};
  std::atomic<int> threads_ = 1;
  std::atomic<std::uint64_t> sampled_ = 0;
  std::atomic<std::size_t> open_ = 0;
  std::atomic<bool> used_gpu_ = false;
  /// Once it is set, `stopped_` stays as it is.
  std::atomic<bool> stopping_ = false;
  Clock::time_point stopped_;
  std::exception_ptr error_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable retired_;
  std::deque<Task> queue_;
  ActiveTasks active_tasks_;
  int retirees_ = 0;
};

}  // namespace tallywalk
