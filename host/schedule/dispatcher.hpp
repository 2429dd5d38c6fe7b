// Cuts a plan into tasks for one or more crews, and keeps what they deliver. It runs no job.
#pragma once

#include <deque>
#include <mutex>

#include "host/schedule/plan.hpp"
#include "host/schedule/timing.hpp"

namespace tallywalk {

/// Any thread may call any of it.
class Dispatcher {
 public:
  Dispatcher(const Plan& plan, int pools) : plan_(plan), chunk_sizes_(pools) {}

  /// Whole points while there are plenty, and then ranges of one. `width` trajectories keep the
  /// crew busy. Crew 0 gets the last task of a plan of one point.
  std::vector<Task> lease(int pool, std::uint64_t width);
  void deliver(Delivery delivery);
  bool is_done() const;
  /// The trajectories that were in the store.
  std::uint64_t resumed() const;
  /// Saves to the plan's store whatever is new.
  void save();

 private:
  /// A point that several crews share.
  struct Split {
    Ranges left;
    /// Those of tasks that have ended. The next task takes them along and merges them.
    Parts parts;
    int tasks = 0;
    bool failed = false;
  };
  struct ChunkSize {
    double wanted = 0;
    Clock::time_point served = {};
  };

  std::uint64_t point_at(std::uint64_t k) const { return plan_.first + k * plan_.stride; }
  double portion(int pool, std::uint64_t width);
  Parts recall(std::uint64_t point, Ranges& left);
  Task issue(Task task);
  void lease_range(std::uint64_t point, double portion, std::vector<Task>& tasks);
  void settle(std::uint64_t point);
  void complete(std::uint64_t point, Parts parts, Words record);

  const Plan& plan_;
  const Clock::time_point start_ = Clock::now();

  mutable std::mutex mutex_;
  std::vector<ChunkSize> chunk_sizes_;
  /// How many of the plan's points have been begun.
  std::uint64_t begun_ = 0;
  std::uint64_t issued_ = 0;
  std::uint64_t resumed_ = 0;
  bool unsaved_ = false;
  /// By id, with the newest parts of each.
  std::map<std::uint64_t, Task> out_;
  std::map<std::uint64_t, Split> splits_;
  /// Split points that have all of their parts.
  std::deque<Task> gathered_;
};

}  // namespace tallywalk
