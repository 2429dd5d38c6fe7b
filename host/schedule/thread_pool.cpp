#include "host/schedule/thread_pool.hpp"

#include <algorithm>

#include "host/base/cancellation.hpp"
#include "kernels/cuda/devices.hpp"

namespace tallywalk {
namespace {

using namespace std::chrono_literals;

/// A range may go on for this long after a stop, so that it can still be saved.
constexpr auto grace_period = 3 * tick;
/// A point that one core finishes in this time would not repay a GPU's copies and launches.
constexpr auto quick_point = 2ms;

}  // namespace

ThreadPool::ThreadPool(const Plan& plan, const WorkerSlots& slots, const Options& options,
                       TaskSource& source, bool has_peers)
    : plan_(plan),
      slots_(slots),
      source_(source),
      has_peers_(has_peers),
      reports_progress_(options.progress),
      reporter_(options) {}

void ThreadPool::run() {
  // Saving and messages must not wait for a worker, nor may progress wait for a worker that waits
  // for another. So in those cases the caller's thread does no sampling.
  const int workers = static_cast<int>(slots_.devices.size());
  const bool only_supervises = has_peers_ || plan_.saves || (reports_progress_ && workers > 1);
  team_.run(workers + (only_supervises ? 1 : 0),
            [this](int thread, int team_size) { run_thread(thread, team_size); });
}

void ThreadPool::run_thread(int thread, int team_size) {
  const int threads = std::min(team_size, static_cast<int>(slots_.devices.size()));
  threads_ = threads;
  if (const int slot = thread - (team_size - threads); slot >= 0) {
    try {
      work(slots_.devices[slot], thread == 0);
    } catch (...) {
      stop(std::current_exception());
    }
    const std::lock_guard lock(mutex_);
    ++exited_workers_;
    worker_exited_.notify_all();
    work_changed_.notify_all();
  }
  if (thread == 0) {
    supervise();
  }
}

void ThreadPool::work(const Device& device, bool polls) {
  const kernels::GpuPoolScope pool_scope(slots_.threads_per_gpu);
  while (const auto active = wait_for_task(polls)) {
    RunningTask& running = *(*active)->task;
    const CancellationCheck check([&] {
      if (polls) {
        poll();
      }
      if (team_.was_stopped(plan_.saves ? grace_period : 0ms)) {
        throw Cancelled();
      }
    });
    work_on(running, device);
    leave(*active);
  }
}

std::optional<ThreadPool::ActiveTasks::iterator> ThreadPool::wait_for_task(bool polls) {
  while (true) {
    if (polls) {
      poll();
    }
    std::unique_lock lock(mutex_);
    if (team_.is_stopping()) {
      return std::nullopt;
    }
    if (const auto active = find_task(); active || source_.is_done()) {
      return active;
    }
    work_changed_.wait_for(lock, has_peers_ && polls ? 1ms : tick);
  }
}

std::optional<ThreadPool::ActiveTasks::iterator> ThreadPool::find_task() {
  const auto largest = std::ranges::max_element(
      active_tasks_, {}, [](const ActiveTask& active) { return active.task->unclaimed(); });
  const bool can_help = largest != active_tasks_.end() && largest->task->unclaimed() > 0;
  // A rank finishes what it has before it takes work that other ranks could do.
  const auto soon_needs_help = [](const ActiveTask& active) {
    return !active.task->task().whole && !active.task->is_prepared();
  };
  if (queue_.empty() &&
      !(has_peers_ && (can_help || std::ranges::any_of(active_tasks_, soon_needs_help)))) {
    std::ranges::move(source_.lease(), std::back_inserter(queue_));
    if (queue_.size() > 1) {
      work_changed_.notify_all();
    }
  }
  if (!queue_.empty()) {
    active_tasks_.push_front({std::make_shared<RunningTask>(std::move(queue_.front()))});
    queue_.pop_front();
    ++active_count_;
    return active_tasks_.begin();
  }
  if (can_help) {
    ++largest->threads;
    return largest;
  }
  return std::nullopt;
}

void ThreadPool::work_on(RunningTask& running, const Device& device) {
  try {
    if (!running.is_prepared()) {
      running.prepare(plan_.make_job(running.task().point));
      wake_workers();
    }
    if (slots_.cpu_if_quick && running.job().same_on_all_hardware()) {
      sample(running, Device{}, true);
    }
    const bool can_run = device.backend == Backend::cpu || running.job().runs_on_gpu();
    sample(running, can_run ? device : Device{}, false);
  } catch (const DeviceError&) {
    throw;
  } catch (const Cancelled&) {
    if (!running.has_failed()) {
      throw;
    }
  } catch (const Error& error) {
    if (!plan_.fail) {
      throw;
    }
    running.fail(error);
  }
}

/// Ranges grow until one takes a tick, since nothing tells beforehand what a trajectory costs.
void ThreadPool::sample(RunningTask& running, const Device& device, bool only_if_quick) {
  if (running.unclaimed() == 0) {
    return;
  }
  if (device.backend == Backend::cuda) {
    used_gpu_ = true;
  }
  const CancellationCheck check([&] {
    if (running.has_failed()) {
      throw Cancelled();
    }
  });
  const std::unique_ptr<Worker> worker = running.job().make_worker(device);
  Ranges unsubmitted;
  const auto submit_tally = [&] {
    if (!unsubmitted.empty()) {
      running.submit({std::exchange(unsubmitted, {}), worker->take()});
    }
  };
  PeriodicTimer submit_timer(submit_period);
  for (std::uint64_t wanted = worker->width(); !team_.is_stopping();) {
    const Range range = running.claim(wanted, worker->width(), divide_up(threads_, active_count_));
    if (range.size() == 0) {
      break;
    }
    const auto start = Clock::now();
    worker->run(range);
    const std::chrono::duration<double> spent = Clock::now() - start;
    unsubmitted.add(range);
    sampled_ += range.size();
    if (only_if_quick && spent * running.unclaimed() > quick_point * range.size()) {
      break;
    }
    if (spent < tick / 2 && range.size() >= wanted) {
      wanted *= spent < tick / 16 ? 8 : 2;
    }
    if (plan_.saves) {
      submit_timer.if_due(submit_tally);
    }
    check_cancellation();
  }
  submit_tally();
}

/// The last thread to leave a task finishes it, since all of its counts are then in.
void ThreadPool::leave(ActiveTasks::iterator active) {
  std::unique_lock lock(mutex_);
  if (--active->threads > 0 || team_.is_stopping()) {
    return;
  }
  lock.unlock();
  finish(*active->task);
  lock.lock();
  // The job is destroyed after the mutex is released, since that can take long.
  const ActiveTask ended = std::move(*active);
  active_tasks_.erase(active);
  --active_count_;
  lock.unlock();
}

void ThreadPool::finish(RunningTask& running) {
  const Task& task = running.task();
  if (plan_.saves || !task.whole) {
    flush(running);
  }
  Words record;
  if (running.has_failed()) {
    record = plan_.fail(task.point, running.error());
  } else if (task.whole && plan_.finish) {
    record = plan_.finish(task.point, running.job(), running.release());
  }
  source_.apply({task.id, true, {}, std::move(record)});
}

void ThreadPool::flush(RunningTask& running) {
  running.flush([&](Parts parts) { source_.apply({running.task().id, false, std::move(parts)}); });
}

void ThreadPool::flush() {
  std::unique_lock lock(mutex_);
  const ActiveTasks active_tasks = active_tasks_;
  lock.unlock();
  for (const ActiveTask& active : active_tasks) {
    flush(*active.task);
  }
}

/// Polls until the workers have exited, and closes the source. After a stop it does that on time,
/// even if a worker is in a calculation that never checks for cancellation.
void ThreadPool::supervise() {
  std::unique_lock lock(mutex_);
  const auto is_over = [&] {
    return exited_workers_ == threads_ || team_.was_stopped(grace_period + tick);
  };
  while (!worker_exited_.wait_for(lock, has_peers_ ? 1ms : tick / 2, is_over)) {
    lock.unlock();
    poll();
    lock.lock();
  }
  lock.unlock();
  try {
    source_.close(*this, team_.error());
  } catch (...) {
    // Whoever asked for the stop must learn that the work is not saved.
    team_.replace_error(std::current_exception());
  }
}

void ThreadPool::poll() {
  try {
    if (source_.poll(*this)) {
      wake_workers();
    }
    if (!team_.is_stopping()) {
      reporter_.poll([&] { return source_.progress(*this); });
    }
  } catch (...) {
    stop(std::current_exception());
  }
}

void ThreadPool::stop(std::exception_ptr error) {
  team_.stop(std::move(error));
  wake_workers();
}

void ThreadPool::wake_workers() {
  const std::lock_guard lock(mutex_);
  work_changed_.notify_all();
}

}  // namespace tallywalk
