// The two ends of a run: rank 0, which has the dispatcher and the store, and any other rank.
#pragma once

#include "host/run/crew.hpp"
#include "host/run/dispatcher.hpp"
#include "host/run/peers.hpp"

namespace tallywalk {

/// Serves its own crew directly, and the other ranks, if there are any, by messages.
class HeadDesk final : public Desk {
 public:
  HeadDesk(const Plan& plan, std::uint64_t width, Peers* ranks);

  std::vector<Task> lease() override { return dispatcher_.lease(0, width_); }
  void deliver(Delivery delivery) override { dispatcher_.deliver(std::move(delivery)); }
  bool is_done() const override { return dispatcher_.is_done(); }
  bool tend(Crew& crew) override;
  Progress progress(const Crew& crew) const override;
  void close(Crew& crew, const std::exception_ptr& error) override;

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

  void hear(const Peers::Message& message);
  bool exchange_messages();
  void dismiss_branches(bool stopped, std::exception_ptr& error);

  const Plan& plan_;
  std::uint64_t width_;
  Peers* ranks_;
  Dispatcher dispatcher_;
  /// By rank, from 1.
  std::vector<Branch> branches_;
  Chore saving_{save_period};
};

/// Passes its crew's wishes and deliveries on to rank 0.
class BranchDesk final : public Desk {
 public:
  BranchDesk(const Plan& plan, std::uint64_t width, Peers& ranks)
      : plan_(plan), width_(width), ranks_(ranks) {}

  std::vector<Task> lease() override;
  void deliver(Delivery delivery) override;
  bool is_done() const override { return dismissed_; }
  bool tend(Crew& crew) override;
  Progress progress(const Crew& crew) const override;
  void close(Crew& crew, const std::exception_ptr& error) override;

 private:
  /// Returns whether rank 0 has stopped early.
  bool hear(const Peers::Message& message);
  void report(const Crew& crew, bool even_without_news, bool leaves);

  const Plan& plan_;
  std::uint64_t width_;
  Peers& ranks_;
  Chore reporting_{save_period};
  std::atomic<bool> dismissed_ = false;

  std::mutex mutex_;
  enum class Hunger { none, felt, told } hunger_ = Hunger::none;
  std::vector<Task> inbox_;
  std::vector<Delivery> outbox_;
};

}  // namespace tallywalk
