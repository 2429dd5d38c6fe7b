#include "host/schedule/thread_pool.hpp"

#include <omp.h>

#include <algorithm>

#include "host/base/cancellation.hpp"
#include "kernels/cuda/devices.hpp"

namespace tallywalk {
namespace {

using namespace std::chrono_literals;

/// How long a range may go on after a stop, so that it can still be saved.
constexpr auto grace = 3 * tick;
/// A point that one core finishes in this time would not repay a GPU's copies and launches.
constexpr auto quick = 2ms;

}  // namespace

ThreadPool::ThreadPool(const Plan& plan, const WorkerSlots& slots, const Options& options,
                       TaskSource& source, bool shared)
    : plan_(plan), slots_(slots), options_(options), source_(source), shared_(shared) {}

void ThreadPool::run() {
  // Saving and messages must not wait for a worker, nor may progress wait for a worker that waits
  // for another. So in those cases the caller's thread does nothing else.
  const int workers = static_cast<int>(slots_.devices.size());
  const int team = workers + (shared_ || plan_.saves || (options_.progress && workers > 1) ? 1 : 0);
  if (team == 1) {
    serve(0, 1);
  } else {
    // Inside another parallel region there may be fewer threads than asked for.
#pragma omp parallel num_threads(team)
    serve(omp_get_thread_num(), omp_get_num_threads());
  }
  if (error_) {
    std::rethrow_exception(error_);
  }
}

void ThreadPool::serve(int thread, int team) noexcept {
  const int threads = std::min(team, static_cast<int>(slots_.devices.size()));
  threads_ = threads;
  if (const int slot = thread - (team - threads); slot >= 0) {
    try {
      work(slots_.devices[slot], thread == 0);
    } catch (...) {
      stop(std::current_exception());
    }
    const std::lock_guard lock(mutex_);
    ++retirees_;
    retired_.notify_all();
    changed_.notify_all();
  }
  if (thread == 0) {
    lead();
  }
}

void ThreadPool::work(const Device& device, bool leader) {
  const kernels::GpuPoolScope pool_scope(slots_.threads_per_gpu);
  while (const auto active = join(leader)) {
    OpenPoint& point = *(*active)->point;
    const CancellationCheck listener([&] {
      if (leader) {
        poll();
      }
      if (is_past(plan_.saves ? grace : 0ms)) {
        throw Cancelled();
      }
    });
    contribute(point, device);
    leave(*active);
  }
}

std::optional<ThreadPool::ActiveTasks::iterator> ThreadPool::join(bool leader) {
  while (true) {
    if (leader) {
      poll();
    }
    std::unique_lock lock(mutex_);
    if (stopping_) {
      return std::nullopt;
    }
    if (const auto active = find_task(); active || source_.is_done()) {
      return active;
    }
    changed_.wait_for(lock, shared_ && leader ? 1ms : tick);
  }
}

std::optional<ThreadPool::ActiveTasks::iterator> ThreadPool::find_task() {
  const auto neediest = std::ranges::max_element(
      active_tasks_, {}, [](const ActiveTask& active) { return active.point->unclaimed(); });
  const bool can_help = neediest != active_tasks_.end() && neediest->point->unclaimed() > 0;
  // A rank finishes what it has before it takes work that other ranks could do.
  const auto soon_needs_help = [](const ActiveTask& active) {
    return !active.point->task().whole && !active.point->is_prepared();
  };
  if (queue_.empty() &&
      !(shared_ && (can_help || std::ranges::any_of(active_tasks_, soon_needs_help)))) {
    std::ranges::move(source_.lease(), std::back_inserter(queue_));
    if (queue_.size() > 1) {
      changed_.notify_all();
    }
  }
  if (!queue_.empty()) {
    active_tasks_.push_front({std::make_shared<OpenPoint>(std::move(queue_.front()))});
    queue_.pop_front();
    ++open_;
    return active_tasks_.begin();
  }
  if (can_help) {
    ++neediest->threads;
    return neediest;
  }
  return std::nullopt;
}

void ThreadPool::contribute(OpenPoint& point, const Device& device) {
  try {
    if (!point.is_prepared()) {
      point.prepare(plan_.make_job(point.task().point));
      const std::lock_guard lock(mutex_);
      changed_.notify_all();
    }
    if (slots_.cpu_if_quick && point.job().same_on_all_hardware()) {
      sample(point, Device{}, true);
    }
    const bool suits = device.backend == Backend::cpu || point.job().runs_on_gpu();
    sample(point, suits ? device : Device{}, false);
  } catch (const DeviceError&) {
    throw;
  } catch (const Cancelled&) {
    if (!point.has_failed()) {
      throw;
    }
  } catch (const Error& error) {
    if (!plan_.fail) {
      throw;
    }
    point.fail(error);
  }
}

/// Ranges grow until one takes a tick, since nothing tells beforehand what a trajectory costs.
void ThreadPool::sample(OpenPoint& point, const Device& device, bool only_if_quick) {
  if (point.unclaimed() == 0) {
    return;
  }
  if (device.backend == Backend::cuda) {
    used_gpu_ = true;
  }
  const CancellationCheck listener([&] {
    if (point.has_failed()) {
      throw Cancelled();
    }
  });
  const std::unique_ptr<Worker> worker = point.job().make_worker(device);
  Ranges held;
  const auto hand_in = [&] {
    if (!held.empty()) {
      point.hand_in({std::exchange(held, {}), worker->take()});
    }
  };
  PeriodicTimer handing_in(hand_in_period);
  for (std::uint64_t wanted = worker->width(); !stopping_;) {
    const Range range = point.claim(wanted, worker->width(), divide_up(threads_, open_));
    if (range.size() == 0) {
      break;
    }
    const auto start = Clock::now();
    worker->run(range);
    const std::chrono::duration<double> spent = Clock::now() - start;
    held.add(range);
    sampled_ += range.size();
    if (only_if_quick && spent * point.unclaimed() > quick * range.size()) {
      break;
    }
    if (spent < tick / 2 && range.size() >= wanted) {
      wanted *= spent < tick / 16 ? 8 : 2;
    }
    if (plan_.saves) {
      handing_in.if_due(hand_in);
    }
    check_cancellation();
  }
  hand_in();
}

/// The last thread to leave a point has all of its counts.
void ThreadPool::leave(ActiveTasks::iterator active) {
  std::unique_lock lock(mutex_);
  if (--active->threads > 0 || stopping_) {
    return;
  }
  lock.unlock();
  conclude(*active->point);
  lock.lock();
  const ActiveTask ended = std::move(*active);
  active_tasks_.erase(active);
  --open_;
  lock.unlock();
}

void ThreadPool::conclude(OpenPoint& point) {
  const Task& task = point.task();
  if (plan_.saves || !task.whole) {
    flush(point);
  }
  Words record;
  if (point.has_failed()) {
    record = plan_.fail(task.point, point.error());
  } else if (task.whole && plan_.finish) {
    record = plan_.finish(task.point, point.job(), point.release());
  }
  source_.deliver({task.id, true, {}, std::move(record)});
}

void ThreadPool::flush(OpenPoint& point) {
  point.flush([&](Parts parts) { source_.deliver({point.task().id, false, std::move(parts)}); });
}

void ThreadPool::flush() {
  std::unique_lock lock(mutex_);
  const ActiveTasks active_tasks = active_tasks_;
  lock.unlock();
  for (const ActiveTask& active : active_tasks) {
    flush(*active.point);
  }
}

/// After a stop the desk is closed on time, even if a worker is deaf to it.
void ThreadPool::lead() {
  std::unique_lock lock(mutex_);
  const auto is_over = [&] { return retirees_ == threads_ || is_past(grace + tick); };
  while (!retired_.wait_for(lock, shared_ ? 1ms : tick / 2, is_over)) {
    lock.unlock();
    poll();
    lock.lock();
  }
  std::exception_ptr error = error_;
  lock.unlock();
  try {
    source_.close(*this, error);
  } catch (...) {
    // Whoever asked for the stop must hear that the work is not saved.
    stop(std::current_exception());
    lock.lock();
    error_ = std::current_exception();
  }
}

void ThreadPool::poll() noexcept {
  try {
    if (source_.poll(*this)) {
      const std::lock_guard lock(mutex_);
      changed_.notify_all();
    }
    if (options_.progress && !stopping_) {
      reporting_.if_due([&] {
        if (!options_.progress(source_.progress(*this))) {
          throw Cancelled();
        }
      });
    }
  } catch (...) {
    stop(std::current_exception());
  }
}

void ThreadPool::stop(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (!stopping_) {
    stopped_ = Clock::now();
    error_ = std::move(error);
    stopping_ = true;
  }
  changed_.notify_all();
}

}  // namespace tallywalk
