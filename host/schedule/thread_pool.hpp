// The worker threads of one process, which run the tasks that a task source gives them.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>

#include "host/schedule/shared_work.hpp"
#include "host/schedule/task_runner.hpp"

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
  ThreadPool(const Plan& plan, const Processors& processors, BackendChoice& choice,
             const Options& options, TaskSource& source);

  /// Returns when the source is done. The first error on any thread stops all, and is thrown.
  void run();

  /// Gives the source the parts of the running tasks.
  void flush();
  /// The number of trajectories that have been run.
  std::uint64_t sampled() const { return state_.sampled; }
  int threads() const { return state_.threads; }
  bool used_gpu() const { return state_.used_gpu; }

 private:
  /// A running task, and the number of threads that are working on it.
  struct ActiveTask {
    std::shared_ptr<RunningTask> task;
    int threads = 1;
  };
  using ActiveTasks = std::list<ActiveTask>;

  void run_thread(int thread, int team_size);
  void work(int number, bool polls);
  std::optional<ActiveTasks::iterator> wait_for_task(const TaskRunner& runner, bool polls);
  std::optional<ActiveTasks::iterator> find_task(const TaskRunner& runner);
  void lease_tasks();
  ActiveTasks::iterator begin_queued_task();
  std::vector<ActiveTasks::iterator> begin_with_companions(TaskRunner& runner,
                                                           ActiveTasks::iterator first);
  void leave(ActiveTasks::iterator active);
  void finish(RunningTask& running);
  void flush(RunningTask& running);

  void supervise();
  void poll();
  void stop(std::exception_ptr error);
  void wake_workers();

  const Plan& plan_;
  PoolState state_;
  TaskSource& source_;
  /// Whether other ranks work on the plan too.
  bool has_peers_;
  bool reports_progress_;
  ProgressReporter reporter_;
  /// Idle workers help with the loops of those that make or finish a job.
  SharedWork shared_{[this] { wake_workers(); }};

  /// It guards the members below.
  std::mutex mutex_;
  std::condition_variable work_changed_;
  std::condition_variable worker_exited_;
  std::deque<Task> queue_;
  ActiveTasks active_tasks_;
  int exited_workers_ = 0;
};

}  // namespace tallywalk
