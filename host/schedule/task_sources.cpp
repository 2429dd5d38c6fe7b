// A rank reports: its threads, the trajectories that it has run, its width if it asks for tasks,
// whether it leaves, and deliveries. Rank 0 answers with an `Order`, followed by any tasks.
#include "host/schedule/task_sources.hpp"

#include <algorithm>

namespace tallywalk {
namespace {

constexpr auto work_channel = Communicator::Channel::work;

enum Order : std::uint64_t { take_tasks, shut_down, stop_early };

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

/// What a study with a mistake has done is not worth keeping in the way of the corrected one.
bool is_mistake(const std::exception_ptr& error) {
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
      branches_(rank_info_of(ranks).ranks - 1) {}

bool Coordinator::poll(ThreadPool& pool) {
  const bool news = !branches_.empty() && exchange_messages();
  if (plan_.saves) {
    saving_.if_due([&] {
      pool.flush();
      dispatcher_.save();
    });
  }
  return news;
}

void Coordinator::hear(const Communicator::Message& message) {
  WordReader words(message.words);
  Branch& branch = branches_[message.from - 1];
  branch.threads = words.word();
  branch.sampled = words.word();
  branch.width = std::max(branch.width, words.word());
  branch.has_left = words.word() != 0;
  while (!words.finished()) {
    Delivery delivery{words.word(), words.word() != 0, read_parts(words)};
    const auto record = words.list();
    delivery.record.assign(record.begin(), record.end());
    dispatcher_.deliver(std::move(delivery));
  }
}

bool Coordinator::exchange_messages() {
  bool news = false;
  for (std::size_t turn = 0; turn <= branches_.size(); ++turn) {
    const auto message = ranks_->poll(work_channel);
    if (!message) {
      break;
    }
    hear(*message);
    news = true;
  }
  bool has_tasks = true;
  for (int rank = 1; Branch& branch : branches_) {
    if (branch.has_left) {
      throw Cancelled();  // `run_collectively` then spreads that rank's own error.
    }
    if (branch.width > 0 && has_tasks) {
      const std::vector<Task> tasks = dispatcher_.lease(rank, branch.width);
      news = true;
      has_tasks = !tasks.empty();
      if (has_tasks) {
        ranks_->send(rank, work_channel, tasks_message(tasks));
        branch.width = 0;
      }
    }
    ++rank;
  }
  return news;
}

Progress Coordinator::progress(const ThreadPool& pool) const {
  std::uint64_t done = dispatcher_.resumed() + pool.sampled();
  for (const Branch& branch : branches_) {
    done += branch.sampled;
  }
  return {std::min(done, total_of(plan_)), total_of(plan_)};
}

/// Every rank is heard out, whatever becomes of its last deliveries.
void Coordinator::dismiss_branches(bool stopped, std::exception_ptr& error) {
  for (int rank = 1; rank <= std::ssize(branches_); ++rank) {
    ranks_->send(rank, work_channel, {stopped ? stop_early : shut_down});
  }
  while (!std::ranges::all_of(branches_, &Branch::has_left)) {
    const Communicator::Message message = ranks_->wait(work_channel);
    try {
      hear(message);
    } catch (...) {
      error = std::current_exception();
    }
  }
}

void Coordinator::close(ThreadPool& pool, const std::exception_ptr& error) {
  std::exception_ptr late_error;
  dismiss_branches(error != nullptr, late_error);
  if (late_error) {
    std::rethrow_exception(late_error);
  }
  if (plan_.saves && !is_mistake(error)) {
    pool.flush();
    dispatcher_.save();
  }
}

int Coordinator::other_threads() const {
  int threads = 0;
  for (const Branch& branch : branches_) {
    threads += static_cast<int>(branch.threads);
  }
  return threads;
}

std::vector<Task> WorkerRank::lease() {
  const std::lock_guard lock(mutex_);
  if (inbox_.empty() && request_state_ == RequestState::none) {
    request_state_ = RequestState::felt;
  }
  return std::exchange(inbox_, {});
}

void WorkerRank::deliver(Delivery delivery) {
  const std::lock_guard lock(mutex_);
  outbox_.push_back(std::move(delivery));
}

bool WorkerRank::poll(ThreadPool& pool) {
  reporting_.if_due([&] {
    if (plan_.saves) {
      pool.flush();
    }
    report(pool, true, false);
  });
  report(pool, false, false);
  const auto message = ranks_.poll(work_channel);
  if (message && hear(*message)) {
    throw Cancelled();
  }
  return message.has_value();
}

void WorkerRank::report(const ThreadPool& pool, bool even_without_news, bool leaves) {
  std::unique_lock lock(mutex_);
  const bool asks = request_state_ == RequestState::felt && !leaves;
  request_state_ = asks ? RequestState::told : request_state_;
  const std::vector<Delivery> deliveries = std::exchange(outbox_, {});
  lock.unlock();
  if (asks || even_without_news || !deliveries.empty()) {
    Words words = {static_cast<std::uint64_t>(pool.threads()), pool.sampled(), asks ? width_ : 0,
                   leaves ? 1U : 0U};
    for (const Delivery& delivery : deliveries) {
      words.insert(words.end(), {delivery.id, delivery.ended ? 1U : 0U});
      append_parts(words, delivery.parts);
      append_list(words, delivery.record);
    }
    ranks_.send(0, work_channel, std::move(words));
  }
}

bool WorkerRank::hear(const Communicator::Message& message) {
  WordReader words(message.words);
  if (const std::uint64_t order = words.word(); order != take_tasks) {
    dismissed_ = true;
    return order == stop_early;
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
  if (plan_.saves && !is_mistake(error)) {
    pool.flush();
  }
  report(pool, true, true);
  while (!dismissed_) {
    hear(ranks_.wait(work_channel));
  }
}

}  // namespace tallywalk
