// The two ends of a run: rank 0, which has the dispatcher and the store, and any other rank.
#pragma once

#include "host/schedule/communicator.hpp"
#include "host/schedule/dispatcher.hpp"
#include "host/schedule/thread_pool.hpp"

namespace tallywalk {

/// Serves its own crew directly, and the other ranks, if there are any, by messages.
class Coordinator final : public TaskSource {
 public:
  Coordinator(const Plan& plan, std::uint64_t width, Communicator* ranks);

  std::vector<Task> lease() override { return dispatcher_.lease(0, width_); }
  void deliver(Delivery delivery) override { dispatcher_.deliver(std::move(delivery)); }
  bool is_done() const override { return dispatcher_.is_done(); }
  bool poll(ThreadPool& pool) override;
  Progress progress(const ThreadPool& pool) const override;
  void close(ThreadPool& pool, const std::exception_ptr& error) override;

  /// Those of the other ranks.
  int other_threads() const;

 private:
  struct Branch {
    std::uint64_t threads = 0;
    std::uint64_t sampled = 0;
    /// Not 0 while the rank waits for tasks.
    std::uint64_t width = 0;
    bool has_left = false;
  };

  void hear(const Communicator::Message& message);
  bool exchange_messages();
  void dismiss_branches(bool stopped, std::exception_ptr& error);

  const Plan& plan_;
  std::uint64_t width_;
  Communicator* ranks_;
  Dispatcher dispatcher_;
  /// By rank, from 1.
  std::vector<Branch> branches_;
  PeriodicTimer saving_{save_period};
};

/// Passes its crew's wishes and deliveries on to rank 0.
class WorkerRank final : public TaskSource {
 public:
  WorkerRank(const Plan& plan, std::uint64_t width, Communicator& ranks)
      : plan_(plan), width_(width), ranks_(ranks) {}

  std::vector<Task> lease() override;
  void deliver(Delivery delivery) override;
  bool is_done() const override { return dismissed_; }
  bool poll(ThreadPool& pool) override;
  Progress progress(const ThreadPool& pool) const override;
  void close(ThreadPool& pool, const std::exception_ptr& error) override;

 private:
  /// Returns whether rank 0 has stopped early.
  bool hear(const Communicator::Message& message);
  void report(const ThreadPool& pool, bool even_without_news, bool leaves);

  const Plan& plan_;
  std::uint64_t width_;
  Communicator& ranks_;
  PeriodicTimer reporting_{save_period};
  std::atomic<bool> dismissed_ = false;

  std::mutex mutex_;
  enum class RequestState { none, felt, told } request_state_ = RequestState::none;
  std::vector<Task> inbox_;
  std::vector<Delivery> outbox_;
};

}  // namespace tallywalk
