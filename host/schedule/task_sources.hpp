// The task sources of rank 0, which has the dispatcher and the store, and of any other rank.
#pragma once

#include "host/schedule/communicator.hpp"
#include "host/schedule/dispatcher.hpp"
#include "host/schedule/thread_pool.hpp"

namespace tallywalk {

/// Serves its own thread pool directly, and the other ranks, if there are any, by messages.
class Coordinator final : public TaskSource {
 public:
  Coordinator(const Plan& plan, std::uint64_t width, Communicator* ranks);

  std::vector<Task> lease() override { return dispatcher_.lease(0, width_); }
  void apply(TaskUpdate update) override { dispatcher_.apply(std::move(update)); }
  bool is_done() const override { return dispatcher_.is_done(); }
  bool poll(ThreadPool& pool) override;
  Progress progress(const ThreadPool& pool) const override;
  void close(ThreadPool& pool, const std::exception_ptr& error) override;

  /// The number of worker threads on all ranks but this one.
  int other_threads() const;

 private:
  /// What another rank last reported.
  struct RankState {
    std::uint64_t threads = 0;
    std::uint64_t sampled = 0;
    /// While the rank waits for tasks, how many trajectories keep it busy. Otherwise it is 0.
    std::uint64_t width = 0;
    bool has_finished = false;
  };

  void receive(const Communicator::Message& message);
  bool exchange_messages();
  void dismiss_workers(bool stopped, std::exception_ptr& error);

  const Plan& plan_;
  std::uint64_t width_;
  Communicator* ranks_;
  Dispatcher dispatcher_;
  /// The state of rank k + 1 is at index k.
  std::vector<RankState> workers_;
  PeriodicTimer save_timer_{save_period};
};

/// Passes its thread pool's requests and updates on to rank 0.
class WorkerRank final : public TaskSource {
 public:
  WorkerRank(const Plan& plan, std::uint64_t width, Communicator& ranks)
      : plan_(plan), width_(width), ranks_(ranks) {}

  std::vector<Task> lease() override;
  void apply(TaskUpdate update) override;
  bool is_done() const override { return dismissed_; }
  bool poll(ThreadPool& pool) override;
  Progress progress(const ThreadPool& pool) const override;
  void close(ThreadPool& pool, const std::exception_ptr& error) override;

 private:
  /// Returns whether rank 0 has aborted the run.
  bool receive(const Communicator::Message& message);
  void report(const ThreadPool& pool, bool even_if_idle, bool is_last);

  const Plan& plan_;
  std::uint64_t width_;
  Communicator& ranks_;
  PeriodicTimer report_timer_{save_period};
  std::atomic<bool> dismissed_ = false;

  /// It guards the members below.
  std::mutex mutex_;
  /// Whether a thread has run out of tasks, and whether rank 0 has been asked for more.
  enum class RequestState { none, needed, sent } request_state_ = RequestState::none;
  std::vector<Task> inbox_;
  std::vector<TaskUpdate> outbox_;
};

}  // namespace tallywalk
