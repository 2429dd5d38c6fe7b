// How one worker thread samples the tasks that its pool gives it.
#pragma once

#include <span>

#include "host/schedule/backend_choice.hpp"
#include "host/schedule/running_task.hpp"
#include "host/schedule/thread_team.hpp"
#include "kernels/cuda/devices.hpp"

namespace tallywalk {

/// What the threads of a pool share, besides their tasks. It is thread-safe.
struct PoolState {
  const Plan& plan;
  const Processors& processors;
  BackendChoice& choice;
  /// Runs one more worker thread, which has this number.
  std::function<void(int)> added_worker;

  ThreadTeam team = {};
  std::atomic<int> threads = 0;
  std::atomic<std::size_t> active_tasks = 0;
  /// The number of trajectories that have been run.
  std::atomic<std::uint64_t> sampled = 0;
  std::atomic<bool> used_gpu = false;

  /// The threads with numbers below this drive GPUs. Each GPU has one, and so has each point of a
  /// sweep that is running.
  int gpu_drivers() const;
};

/// An error that concerns only one point of a sweep fails that task. Any other is thrown.
class TaskRunner {
 public:
  TaskRunner(PoolState& pool, int number) : pool_(pool), number_(number) {}

  bool may_join(const RunningTask& running) const;
  void prepare(RunningTask& running);
  /// How many more tasks should share a GPU launch with this prepared one.
  std::size_t companions_for(const RunningTask& running) const;
  /// Samples what it can of these prepared tasks in one launch. `sample` runs whatever is left.
  void sample_together(std::span<RunningTask* const> tasks);
  /// Samples until nothing is unclaimed, unless the task is for GPUs and this thread drives none.
  void sample(RunningTask& running);

 private:
  /// What the thread has claimed of a task on one device.
  struct Claims {
    /// The ranges that have been run, but whose counts the task does not have yet.
    Ranges unsubmitted;
    Range running;
    std::uint64_t count = 0;
    std::uint64_t reached = 0;
    Clock::time_point start;

    CpuSample timed() const { return {seconds_since(start), count, reached}; }
  };

  template <class Action>
  void for_task(RunningTask& running, Action action);
  bool drives_gpu() const { return number_ < pool_.gpu_drivers(); }
  const Device& use_gpu();
  bool sample_on_cpu_until_gpu_helps(RunningTask& running);
  void sample_on_gpu(RunningTask& running);
  void sample_on(const Device& device, RunningTask& running, Claims& claims);
  std::uint64_t sharers(const RunningTask& running, const Device& device) const;

  PoolState& pool_;
  int number_;
  std::optional<kernels::GpuPoolScope> gpu_pool_;
};

}  // namespace tallywalk
