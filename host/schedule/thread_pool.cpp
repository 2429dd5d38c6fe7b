#include "host/schedule/thread_pool.hpp"

#include <algorithm>

#include "host/base/cancellation.hpp"

namespace tallywalk {
namespace {

using namespace std::chrono_literals;

/// A range may go on for this long after a stop, so that it can still be saved.
constexpr auto grace_period = 3 * tick;

/// Ends a thread's sampling on its CPU, so that it can drive a GPU instead.
struct MoveToGpu {};

}  // namespace

ThreadPool::ThreadPool(const Plan& plan, const Processors& processors, BackendChoice& choice,
                       const Options& options, TaskSource& source)
    : plan_(plan),
      processors_(processors),
      choice_(choice),
      source_(source),
      has_peers_(processors.ranks > 1),
      reports_progress_(options.progress),
      reporter_(options) {}

void ThreadPool::run() {
  // Saving and messages must not wait for a worker, nor may progress wait for a worker that waits
  // for another. So in those cases the caller's thread does no sampling.
  const int workers = processors_.threads;
  const bool only_supervises = has_peers_ || plan_.saves || (reports_progress_ && workers > 1);
  team_.run(workers + (only_supervises ? 1 : 0),
            [this](int thread, int team_size) { run_thread(thread, team_size); });
}

void ThreadPool::run_thread(int thread, int team_size) {
  const int threads = std::min(team_size, processors_.threads);
  int unset = 0;
  threads_.compare_exchange_strong(unset, threads);
  if (const int number = thread - (team_size - threads); number >= 0) {
    work(number, thread == 0);
  }
  if (thread == 0) {
    supervise();
  }
}

void ThreadPool::work(int number, bool polls) {
  try {
    Slot slot{number, polls};
    while (const auto active = wait_for_task(slot)) {
      const CancellationCheck check([&] {
        if (polls) {
          poll();
        }
        if (team_.was_stopped(plan_.saves ? grace_period : 0ms)) {
          throw Cancelled();
        }
      });
      work_on(*(*active)->task, slot);
      leave(*active);
    }
  } catch (...) {
    stop(std::current_exception());
  }
  const std::lock_guard lock(mutex_);
  ++exited_workers_;
  worker_exited_.notify_all();
  work_changed_.notify_all();
}

std::optional<ThreadPool::ActiveTasks::iterator> ThreadPool::wait_for_task(const Slot& slot) {
  while (true) {
    if (slot.polls) {
      poll();
    }
    std::unique_lock lock(mutex_);
    if (team_.is_stopping()) {
      return std::nullopt;
    }
    if (const auto active = find_task(slot); active || source_.is_done()) {
      return active;
    }
    work_changed_.wait_for(lock, has_peers_ && slot.polls ? 1ms : tick);
  }
}

std::optional<ThreadPool::ActiveTasks::iterator> ThreadPool::find_task(const Slot& slot) {
  const auto claimable = [&](const ActiveTask& active) {
    return active.task->is_gpu_only && slot.number >= gpu_drivers() ? 0 : active.task->unclaimed();
  };
  const auto largest = std::ranges::max_element(active_tasks_, {}, claimable);
  const bool can_help = largest != active_tasks_.end() && claimable(*largest) > 0;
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

void ThreadPool::work_on(RunningTask& running, Slot& slot) {
  try {
    if (!running.is_prepared()) {
      running.prepare(plan_.make_job(running.task().point));
      wake_workers();
    }
    const CancellationCheck check([&] {
      if (running.has_failed()) {
        throw Cancelled();
      }
    });
    if (running.unclaimed() > 0) {
      sample_where_fastest(running, slot);
    }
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

void ThreadPool::sample_where_fastest(RunningTask& running, Slot& slot) {
  using enum BackendChoice::Placement;
  const BackendChoice::Placement placement = choice_.place(running.job());
  if (placement == gpu) {
    running.is_gpu_only = true;
    sample_on_gpu(running, slot);
  } else if (placement == by_timing) {
    if (!sample_on_cpu_until_gpu_helps(running, slot)) {
      sample_on_gpu(running, slot);
    }
  } else {
    Claims claims;
    sample(running, Device{}, claims);
  }
}

/// Returns false if the thread should go on with a GPU. It may then be in the middle of a long
/// range, so it drops what it has not submitted.
bool ThreadPool::sample_on_cpu_until_gpu_helps(RunningTask& running, const Slot& slot) {
  const auto drives_gpu = [&] { return slot.number < gpu_drivers(); };
  if (running.has_gpu && drives_gpu()) {
    return false;
  }
  Claims claims;
  try {
    const CancellationCheck check([&] {
      if (drives_gpu() && claims.count > 0 && running.unclaimed() > 0 &&
          (running.has_gpu ||
           choice_.gpu_would_help(running.job(), running.task().point, claims.timed()))) {
        throw MoveToGpu();
      }
    });
    sample(running, Device{}, claims);
  } catch (const MoveToGpu&) {
    sampled_ -= claims.unsubmitted.count();
    claims.unsubmitted.add(claims.running);
    running.unclaim(claims.unsubmitted);
    return false;
  }
  choice_.record(running.job(), claims.timed());
  return true;
}

void ThreadPool::sample_on_gpu(RunningTask& running, Slot& slot) {
  const std::vector<Device>& gpus = processors_.gpus->get().devices;
  const int drivers = gpu_drivers();
  if (slot.number >= drivers) {
    return;
  }
  running.has_gpu = true;
  if (!used_gpu_.exchange(true)) {
    for (int number = threads_; number < drivers; ++number) {
      ++threads_;
      team_.add([this, number] { work(number, false); });
    }
  }
  if (!slot.gpu_pool) {
    slot.gpu_pool.emplace(static_cast<int>(divide_up(drivers, gpus.size())));
  }
  Claims claims;
  sample(running, gpus[slot.number % gpus.size()], claims);
}

/// Ranges grow until one takes a tick, since nothing tells beforehand what a trajectory costs.
void ThreadPool::sample(RunningTask& running, const Device& device, Claims& claims) {
  const std::unique_ptr<Worker> worker = running.job().make_worker(device);
  const auto submit_tally = [&] {
    if (!claims.unsubmitted.empty()) {
      running.submit({claims.unsubmitted, worker->take()});
      claims.unsubmitted = {};
    }
  };
  PeriodicTimer submit_timer(submit_period);
  claims.start = Clock::now();
  for (std::uint64_t wanted = worker->width(); !team_.is_stopping();) {
    const Range range = running.claim(wanted, worker->width(), sharers(running, device));
    if (range.size() == 0) {
      break;
    }
    claims.begin(range);
    const auto start = Clock::now();
    worker->run(range);
    const Clock::duration spent = Clock::now() - start;
    claims.unsubmitted.add(std::exchange(claims.running, {}));
    sampled_ += range.size();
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

/// Each GPU has a thread, and in a sweep each point that is running has one.
int ThreadPool::gpu_drivers() const {
  const std::size_t gpus = processors_.gpus->is_open() ? processors_.gpus->get().devices.size() : 0;
  return static_cast<int>(std::max(gpus, std::min<std::uint64_t>(threads_, plan_.points)));
}

/// The number of workers on such a device that equal all of those on the task.
std::uint64_t ThreadPool::sharers(const RunningTask& running, const Device& device) const {
  if (device.backend == Backend::cuda) {
    return divide_up(gpu_drivers(), active_count_);
  }
  const auto gpus_as_cores = running.has_gpu ? static_cast<std::uint64_t>(cores_per_gpu) : 0;
  return divide_up(threads_ + gpus_as_cores, active_count_);
}

/// The last thread to leave a task finishes it, since all of its counts are then in. A task that
/// waits for a GPU's thread stays active.
void ThreadPool::leave(ActiveTasks::iterator active) {
  std::unique_lock lock(mutex_);
  if (--active->threads > 0 || active->task->unclaimed() > 0 || team_.is_stopping()) {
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
