// A worker rank's report holds its thread count, the number of trajectories that it has run, its
// width if it asks for tasks, whether this is its last report, and any task updates. Rank 0's
// message holds a `Command`, followed by any tasks.
#include "host/schedule/task_sources.hpp"

#include <algorithm>

namespace tallywalk {
namespace {

constexpr auto work_channel = Communicator::Channel::work;

enum Command : std::uint64_t { take_tasks, shut_down, abort_run };

Words tasks_message(const std::vector<Task>& tasks) {
  Words words = {take_tasks};
  for (const Task& task : tasks) {
    words.insert(words.end(), {task.id, task.point, task.whole ? 1U : 0U});
    append_ranges(words, task.ranges);
    append_parts(words, task.parts);
  }
  return words;
}

std::uint64_t total_of(const Plan& plan) {
  return std::min(plan.goal.count(), UINT64_MAX / std::max<std::uint64_t>(plan.points, 1)) *
         plan.points;
}

/// A study with an input error saves nothing, since its checkpoint would block the corrected study.
bool is_input_error(const std::exception_ptr& error) {
  try {
    if (error) {
      std::rethrow_exception(error);
    }
  } catch (const InputError&) {
    return true;
  } catch (...) {
    return false;
  }
  return false;
}

}  // namespace

Coordinator::Coordinator(const Plan& plan, std::uint64_t width, Communicator* ranks)
    : plan_(plan),
      width_(width),
      ranks_(ranks),
      dispatcher_(plan, rank_info_of(ranks).ranks),
      workers_(rank_info_of(ranks).ranks - 1) {}

bool Coordinator::poll(ThreadPool& pool) {
  const bool changed = !workers_.empty() && exchange_messages();
  if (plan_.saves) {
    save_timer_.if_due([&] {
      pool.flush();
      dispatcher_.save();
    });
  }
  return changed;
}

void Coordinator::receive(const Communicator::Message& message) {
  WordReader words(message.words);
  RankState& worker = workers_[message.from - 1];
  worker.threads = words.word();
  worker.sampled = words.word();
  worker.width = std::max(worker.width, words.word());
  worker.has_finished = words.word() != 0;
  while (!words.finished()) {
    TaskUpdate update{words.word(), words.word() != 0, read_parts(words)};
    const auto record = words.list();
    update.record.assign(record.begin(), record.end());
    dispatcher_.apply(std::move(update));
  }
}

bool Coordinator::exchange_messages() {
  bool changed = false;
  for (std::size_t turn = 0; turn <= workers_.size(); ++turn) {
    const auto message = ranks_->poll(work_channel);
    if (!message) {
      break;
    }
    receive(*message);
    changed = true;
  }
  bool has_tasks = true;
  for (int rank = 1; RankState& worker : workers_) {
    if (worker.has_finished) {
      throw Cancelled();  // `run_collectively` then spreads that rank's own error.
    }
    if (worker.width > 0 && has_tasks) {
      const std::vector<Task> tasks = dispatcher_.lease(rank, worker.width);
      changed = true;
      has_tasks = !tasks.empty();
      if (has_tasks) {
        ranks_->send(rank, work_channel, tasks_message(tasks));
        worker.width = 0;
      }
    }
    ++rank;
  }
  return changed;
}

Progress Coordinator::progress(const ThreadPool& pool) const {
  std::uint64_t done = dispatcher_.resumed() + pool.sampled();
  for (const RankState& worker : workers_) {
    done += worker.sampled;
  }
  return {std::min(done, total_of(plan_)), total_of(plan_)};
}

/// Waits for every rank's last report, even if applying one of them fails.
void Coordinator::dismiss_workers(bool stopped, std::exception_ptr& error) {
  for (int rank = 1; rank <= std::ssize(workers_); ++rank) {
    ranks_->send(rank, work_channel, {stopped ? abort_run : shut_down});
  }
  while (!std::ranges::all_of(workers_, &RankState::has_finished)) {
    const Communicator::Message message = ranks_->wait(work_channel);
    try {
      receive(message);
    } catch (...) {
      error = std::current_exception();
    }
  }
}

void Coordinator::close(ThreadPool& pool, const std::exception_ptr& error) {
  std::exception_ptr late_error;
  dismiss_workers(error != nullptr, late_error);
  if (late_error) {
    std::rethrow_exception(late_error);
  }
  if (plan_.saves && !is_input_error(error)) {
    pool.flush();
    dispatcher_.save();
  }
}

int Coordinator::other_threads() const {
  int threads = 0;
  for (const RankState& worker : workers_) {
    threads += static_cast<int>(worker.threads);
  }
  return threads;
}

std::vector<Task> WorkerRank::lease() {
  const std::lock_guard lock(mutex_);
  if (inbox_.empty() && request_state_ == RequestState::none) {
    request_state_ = RequestState::needed;
  }
  return std::exchange(inbox_, {});
}

void WorkerRank::apply(TaskUpdate update) {
  const std::lock_guard lock(mutex_);
  outbox_.push_back(std::move(update));
}

bool WorkerRank::poll(ThreadPool& pool) {
  report_timer_.if_due([&] {
    if (plan_.saves) {
      pool.flush();
    }
    report(pool, true, false);
  });
  report(pool, false, false);
  const auto message = ranks_.poll(work_channel);
  if (message && receive(*message)) {
    throw Cancelled();
  }
  return message.has_value();
}

void WorkerRank::report(const ThreadPool& pool, bool even_if_idle, bool is_last) {
  std::unique_lock lock(mutex_);
  const bool asks = request_state_ == RequestState::needed && !is_last;
  request_state_ = asks ? RequestState::sent : request_state_;
  const std::vector<TaskUpdate> updates = std::exchange(outbox_, {});
  lock.unlock();
  if (asks || even_if_idle || !updates.empty()) {
    Words words = {static_cast<std::uint64_t>(pool.threads()), pool.sampled(), asks ? width_ : 0,
                   is_last ? 1U : 0U};
    for (const TaskUpdate& update : updates) {
      words.insert(words.end(), {update.id, update.ended ? 1U : 0U});
      append_parts(words, update.parts);
      append_list(words, update.record);
    }
    ranks_.send(0, work_channel, std::move(words));
  }
}

bool WorkerRank::receive(const Communicator::Message& message) {
  WordReader words(message.words);
  if (const std::uint64_t command = words.word(); command != take_tasks) {
    dismissed_ = true;
    return command == abort_run;
  }
  const std::lock_guard lock(mutex_);
  request_state_ = RequestState::none;
  while (!words.finished()) {
    inbox_.push_back(
        {words.word(), words.word(), words.word() != 0, read_ranges(words), read_parts(words)});
  }
  return false;
}

Progress WorkerRank::progress(const ThreadPool& pool) const {
  return {std::min(pool.sampled(), total_of(plan_)), total_of(plan_)};
}

void WorkerRank::close(ThreadPool& pool, const std::exception_ptr& error) {
  if (plan_.saves && !is_input_error(error)) {
    pool.flush();
  }
  report(pool, true, true);
  while (!dismissed_) {
    receive(ranks_.wait(work_channel));
  }
}

}  // namespace tallywalk
