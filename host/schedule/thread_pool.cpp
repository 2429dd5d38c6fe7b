#include "host/schedule/thread_pool.hpp"

#include <algorithm>

#include "host/base/cancellation.hpp"

namespace tallywalk {
namespace {

using namespace std::chrono_literals;

/// A range may go on for this long after a stop, so that it can still be saved.
constexpr auto grace_period = 3 * tick;

}  // namespace

ThreadPool::ThreadPool(const Plan& plan, const Processors& processors, BackendChoice& choice,
                       const Options& options, TaskSource& source)
    : plan_(plan),
      state_{plan, processors, choice, [this](int number) { work(number, false); }},
      source_(source),
      has_peers_(processors.ranks > 1),
      reports_progress_(options.progress),
      reporter_(options) {}

void ThreadPool::run() {
  // Saving and messages must not wait for a worker, nor may progress wait for a worker that waits
  // for another. So in those cases the caller's thread does no sampling.
  const int workers = state_.processors.threads;
  const bool only_supervises = has_peers_ || plan_.saves || (reports_progress_ && workers > 1);
  state_.team.run(workers + (only_supervises ? 1 : 0),
                  [this](int thread, int team_size) { run_thread(thread, team_size); });
}

void ThreadPool::run_thread(int thread, int team_size) {
  const int threads = std::min(team_size, state_.processors.threads);
  int unset = 0;
  state_.threads.compare_exchange_strong(unset, threads);
  if (const int number = thread - (team_size - threads); number >= 0) {
    work(number, thread == 0);
  }
  if (thread == 0) {
    supervise();
  }
}

void ThreadPool::work(int number, bool polls) {
  try {
    TaskRunner runner(state_, number);
    const SharedWork::Scope scope(&shared_);
    const CancellationCheck check([&] {
      if (polls) {
        poll();
      }
      if (state_.team.was_stopped(plan_.saves ? grace_period : 0ms)) {
        throw Cancelled();
      }
    });
    while (const auto active = wait_for_task(runner, polls)) {
      for (const ActiveTasks::iterator joined : (*active)->task->is_prepared()
                                                    ? std::vector{*active}
                                                    : begin_with_companions(runner, *active)) {
        runner.sample(*joined->task);
        leave(joined);
      }
    }
  } catch (...) {
    stop(std::current_exception());
  }
  const std::lock_guard lock(mutex_);
  ++exited_workers_;
  worker_exited_.notify_all();
  work_changed_.notify_all();
}

std::optional<ThreadPool::ActiveTasks::iterator> ThreadPool::wait_for_task(const TaskRunner& runner,
                                                                           bool polls) {
  while (true) {
    if (polls) {
      poll();
    }
    std::unique_lock lock(mutex_);
    if (state_.team.is_stopping()) {
      return std::nullopt;
    }
    if (const auto active = find_task(runner); active || source_.is_done()) {
      return active;
    }
    if (shared_.has_items()) {
      lock.unlock();
      shared_.help();
    } else {
      work_changed_.wait_for(lock, has_peers_ && polls ? 1ms : tick);
    }
  }
}

std::optional<ThreadPool::ActiveTasks::iterator> ThreadPool::find_task(const TaskRunner& runner) {
  const auto claimable = [&](const ActiveTask& active) {
    return runner.may_join(*active.task) ? active.task->unclaimed() : 0;
  };
  const auto largest = std::ranges::max_element(active_tasks_, {}, claimable);
  const bool can_help = largest != active_tasks_.end() && claimable(*largest) > 0;
  // A rank finishes what it has before it takes work that other ranks could do.
  const auto soon_needs_help = [](const ActiveTask& active) {
    return !active.task->task().whole && !active.task->is_prepared();
  };
  if (queue_.empty() &&
      !(has_peers_ && (can_help || std::ranges::any_of(active_tasks_, soon_needs_help)))) {
    lease_tasks();
  }
  if (!queue_.empty()) {
    return begin_queued_task();
  }
  if (can_help) {
    ++largest->threads;
    return largest;
  }
  return std::nullopt;
}

void ThreadPool::lease_tasks() {
  std::ranges::move(source_.lease(), std::back_inserter(queue_));
  if (queue_.size() > 1) {
    work_changed_.notify_all();
  }
}

ThreadPool::ActiveTasks::iterator ThreadPool::begin_queued_task() {
  active_tasks_.push_front({std::make_shared<RunningTask>(std::move(queue_.front()))});
  queue_.pop_front();
  ++state_.active_tasks;
  return active_tasks_.begin();
}

/// Prepares a new task, and any others that share a GPU launch with it. Returns them all.
std::vector<ThreadPool::ActiveTasks::iterator> ThreadPool::begin_with_companions(
    TaskRunner& runner, ActiveTasks::iterator first) {
  runner.prepare(*first->task);
  std::vector<ActiveTasks::iterator> begun = {first};
  std::vector<RunningTask*> tasks = {first->task.get()};
  for (std::size_t wanted = runner.companions_for(*first->task); wanted > 0; --wanted) {
    std::unique_lock lock(mutex_);
    if (queue_.empty()) {
      lease_tasks();
    }
    if (queue_.empty()) {
      break;
    }
    tasks.push_back(begun.emplace_back(begin_queued_task())->task.get());
    lock.unlock();
    runner.prepare(*tasks.back());
    check_cancellation();
  }
  if (tasks.size() > 1) {
    runner.sample_together(tasks);
  }
  wake_workers();
  return begun;
}

/// The last thread to leave a task finishes it, since all of its counts are then in. A task that
/// waits for a GPU's thread stays active.
void ThreadPool::leave(ActiveTasks::iterator active) {
  std::unique_lock lock(mutex_);
  if (--active->threads > 0 || active->task->unclaimed() > 0 || state_.team.is_stopping()) {
    return;
  }
  lock.unlock();
  finish(*active->task);
  lock.lock();
  // The job is destroyed after the mutex is released, since that can take long.
  const ActiveTask ended = std::move(*active);
  active_tasks_.erase(active);
  --state_.active_tasks;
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
    return exited_workers_ == state_.threads || state_.team.was_stopped(grace_period + tick);
  };
  while (!worker_exited_.wait_for(lock, has_peers_ ? 1ms : tick / 2, is_over)) {
    lock.unlock();
    poll();
    lock.lock();
  }
  lock.unlock();
  try {
    source_.close(*this, state_.team.error());
  } catch (...) {
    // Whoever asked for the stop must learn that the work is not saved.
    state_.team.replace_error(std::current_exception());
  }
}

void ThreadPool::poll() {
  try {
    if (source_.poll(*this)) {
      wake_workers();
    }
    if (!state_.team.is_stopping()) {
      reporter_.poll([&] { return source_.progress(*this); });
    }
  } catch (...) {
    stop(std::current_exception());
  }
}

void ThreadPool::stop(std::exception_ptr error) {
  state_.team.stop(std::move(error));
  wake_workers();
}

void ThreadPool::wake_workers() {
  const std::lock_guard lock(mutex_);
  work_changed_.notify_all();
}

}  // namespace tallywalk
