#include "host/schedule/task_runner.hpp"

#include <algorithm>

#include "host/base/cancellation.hpp"

namespace tallywalk {
namespace {

/// Ends a thread's sampling on its CPU, so that it can drive a GPU instead.
struct MoveToGpu {};

/// A task's part in a shared launch.
struct Sharer {
  RunningTask* task;
  Range range;
  std::unique_ptr<SharedRange> shared = {};
};

}  // namespace

int PoolState::gpu_drivers() const {
  const std::size_t gpus = processors.gpus->is_open() ? processors.gpus->get().devices.size() : 0;
  return static_cast<int>(std::max(gpus, std::min<std::uint64_t>(threads, plan.points)));
}

template <class Action>
void TaskRunner::for_task(RunningTask& running, Action action) {
  try {
    const CancellationCheck check([&] {
      if (running.has_failed()) {
        throw Cancelled();
      }
    });
    action();
  } catch (const DeviceError&) {
    throw;
  } catch (const Cancelled&) {
    if (!running.has_failed()) {
      throw;
    }
  } catch (const Error& error) {
    if (!pool_.plan.fail) {
      throw;
    }
    running.fail(error);
  }
}

bool TaskRunner::may_join(const RunningTask& running) const {
  return !running.is_gpu_only || drives_gpu();
}

void TaskRunner::prepare(RunningTask& running) {
  for_task(running, [&] { running.prepare(pool_.plan.make_job(running.task().point)); });
}

std::size_t TaskRunner::companions_for(const RunningTask& running) const {
  if (running.unclaimed() == 0 || !running.task().whole) {
    return 0;
  }
  return pool_.choice.points_per_launch(running.job(), running.task().point) - 1;
}

void TaskRunner::sample_together(std::span<RunningTask* const> tasks) {
  std::vector<Sharer> sharers;
  std::vector<SharedRange*> launched;
  for (RunningTask* task : tasks) {
    const std::uint64_t size = task->unclaimed();
    if (const Range range = size > 0 ? task->claim(size, size, 1) : Range(); range.size() > 0) {
      Sharer& sharer = sharers.emplace_back(Sharer{task, range});
      for_task(*task, [&] { sharer.shared = task->job().share(sharer.range); });
      if (sharer.shared) {
        launched.push_back(sharer.shared.get());
      }
    }
  }
  if (!launched.empty()) {
    launched.front()->launch(launched, use_gpu());
  }
  for (Sharer& sharer : sharers) {
    for_task(*sharer.task, [&] {
      if (std::unique_ptr<Tally> tally = sharer.shared ? sharer.shared->finish() : nullptr) {
        sharer.task->submit({Ranges(sharer.range), std::move(tally)});
        pool_.sampled += sharer.range.size();
      } else {
        sharer.task->unclaim(Ranges(sharer.range));
      }
    });
  }
}

void TaskRunner::sample(RunningTask& running) {
  if (running.unclaimed() == 0) {
    return;
  }
  for_task(running, [&] {
    using enum BackendChoice::Placement;
    const BackendChoice::Placement placement = pool_.choice.place(running.job());
    running.is_gpu_only = placement == gpu;
    if (placement == cpu) {
      Claims claims;
      sample_on(Device{}, running, claims);
    } else if (placement == gpu ? drives_gpu() : !sample_on_cpu_until_gpu_helps(running)) {
      sample_on_gpu(running);
    }
  });
}

/// Returns false if the thread should go on with a GPU. It may then be in the middle of a long
/// range, so it drops what it has not submitted.
bool TaskRunner::sample_on_cpu_until_gpu_helps(RunningTask& running) {
  if (running.has_gpu && drives_gpu()) {
    return false;
  }
  Claims claims;
  try {
    const CancellationCheck check([&] {
      if (drives_gpu() && claims.count > 0 && running.unclaimed() > 0 &&
          (running.has_gpu ||
           pool_.choice.gpu_would_help(running.job(), running.task().point, claims.timed()))) {
        throw MoveToGpu();
      }
    });
    sample_on(Device{}, running, claims);
  } catch (const MoveToGpu&) {
    pool_.sampled -= claims.unsubmitted.count();
    claims.unsubmitted.add(claims.running);
    running.unclaim(claims.unsubmitted);
    return false;
  }
  pool_.choice.record(running.job(), running.task().point, claims.timed());
  return true;
}

/// Returns this thread's GPU. The first call in a pool starts threads for GPUs that have none.
const Device& TaskRunner::use_gpu() {
  const std::vector<Device>& gpus = pool_.processors.gpus->get().devices;
  const int drivers = pool_.gpu_drivers();
  if (!pool_.used_gpu.exchange(true)) {
    while (pool_.threads < drivers) {
      pool_.team.add(std::bind_front(pool_.added_worker, pool_.threads++));
    }
  }
  if (!gpu_pool_) {
    gpu_pool_.emplace(static_cast<int>(divide_up(drivers, gpus.size())));
  }
  return gpus[number_ % gpus.size()];
}

void TaskRunner::sample_on_gpu(RunningTask& running) {
  running.has_gpu = true;
  Claims claims;
  sample_on(use_gpu(), running, claims);
}

/// Ranges grow until one takes a tick, since nothing tells beforehand what a trajectory costs.
void TaskRunner::sample_on(const Device& device, RunningTask& running, Claims& claims) {
  const std::unique_ptr<Worker> worker = running.job().make_worker(device);
  const auto submit_tally = [&] {
    if (!claims.unsubmitted.empty()) {
      running.submit({claims.unsubmitted, worker->take()});
      claims.unsubmitted = {};
    }
  };
  // Taking a tally first finishes the longest trajectories, so little of that time is lost.
  PeriodicTimer submit_timer(submit_period, 0.1);
  claims.start = Clock::now();
  for (std::uint64_t wanted = worker->width(); !pool_.team.is_stopping();) {
    const Range range = running.claim(wanted, worker->width(), sharers(running, device));
    if (range.size() == 0) {
      break;
    }
    claims.running = range;
    claims.count += range.size();
    claims.reached = range.end;
    const auto start = Clock::now();
    worker->run(range);
    const Clock::duration spent = Clock::now() - start;
    claims.unsubmitted.add(std::exchange(claims.running, {}));
    pool_.sampled += range.size();
    if (spent < tick / 2 && range.size() >= wanted) {
      wanted *= spent < tick / 16 ? 8 : 2;
    }
    if (pool_.plan.saves) {
      submit_timer.if_due(submit_tally);
    }
    check_cancellation();
  }
  submit_tally();
}

/// The number of workers on such a device that equal all of those on the task.
std::uint64_t TaskRunner::sharers(const RunningTask& running, const Device& device) const {
  if (device.backend == Backend::cuda) {
    return divide_up(pool_.gpu_drivers(), pool_.active_tasks);
  }
  const auto gpus_as_cores = running.has_gpu ? static_cast<std::uint64_t>(cores_per_gpu) : 0;
  return divide_up(pool_.threads + gpus_as_cores, pool_.active_tasks);
}

}  // namespace tallywalk
