// The worker threads of one process, which run the tasks that a task source gives them.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>

#include "host/schedule/devices.hpp"
#include "host/schedule/running_task.hpp"
#include "host/schedule/thread_team.hpp"

namespace tallywalk {

class ThreadPool;

/// Gives a thread pool its tasks, and takes their results.
class TaskSource {
 public:
  virtual ~TaskSource() = default;

  // Any thread may call these three.
  /// Returns tasks to run. An empty list does not mean that no more will come.
  virtual std::vector<Task> lease() = 0;
  virtual void apply(TaskUpdate update) = 0;
  virtual bool is_done() const = 0;

  // Only the caller's thread calls these three.
  /// Exchanges messages and saves, as due. Returns whether `lease` or `is_done` may have changed.
  virtual bool poll(ThreadPool& pool) = 0;
  virtual Progress progress(const ThreadPool& pool) const = 0;
  /// Ends the run. `error` is what stopped the pool, if anything did.
  virtual void close(ThreadPool& pool, const std::exception_ptr& error) = 0;
};

/// Each thread takes a task of its own while there are any, and then helps with the others'.
class ThreadPool {
 public:
  /// With `has_peers`, other ranks work on the plan too.
  ThreadPool(const Plan& plan, const WorkerSlots& slots, const Options& options, TaskSource& source,
             bool has_peers);

  /// Returns when the source is done. The first error on any thread stops all, and is thrown.
  void run();

  /// Gives the source the parts of the running tasks.
  void flush();
  /// The number of trajectories that have been run.
  std::uint64_t sampled() const { return sampled_; }
  int threads() const { return threads_; }
  bool used_gpu() const { return used_gpu_; }

 private:
  /// A running task, and the number of threads that are working on it.
  struct ActiveTask {
    std::shared_ptr<RunningTask> task;
    int threads = 1;
  };
  using ActiveTasks = std::list<ActiveTask>;

  void run_thread(int thread, int team_size);
  void work(const Device& device, bool polls);
  std::optional<ActiveTasks::iterator> wait_for_task(bool polls);
  std::optional<ActiveTasks::iterator> find_task();
  void work_on(RunningTask& running, const Device& device);
  void sample(RunningTask& running, const Device& device, bool only_if_quick);
  void leave(ActiveTasks::iterator active);
  void finish(RunningTask& running);
  void flush(RunningTask& running);

  void supervise();
  void poll();
  void stop(std::exception_ptr error);
  void wake_workers();

  const Plan& plan_;
  const WorkerSlots& slots_;
  TaskSource& source_;
  bool has_peers_;
  bool reports_progress_;
  ProgressReporter reporter_;
  ThreadTeam team_;
  std::atomic<int> threads_ = 1;
  std::atomic<std::uint64_t> sampled_ = 0;
  /// The size of `active_tasks_`, for reading without the mutex.
  std::atomic<std::size_t> active_count_ = 0;
  std::atomic<bool> used_gpu_ = false;

  /// It guards the members below.
  std::mutex mutex_;
  std::condition_variable work_changed_;
  std::condition_variable worker_exited_;
  std::deque<Task> queue_;
  ActiveTasks active_tasks_;
  int exited_workers_ = 0;
};

}  // namespace tallywalk
