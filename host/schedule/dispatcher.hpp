// Cuts a plan into tasks for one or more ranks, and collects their results. It runs no job.
#pragma once

#include <deque>
#include <mutex>

#include "host/schedule/plan.hpp"
#include "host/schedule/timing.hpp"

namespace tallywalk {

/// All of its functions are thread-safe.
class Dispatcher {
 public:
  Dispatcher(const Plan& plan, int ranks) : plan_(plan), chunk_sizes_(ranks) {}

  /// Returns whole points while many are left, and then ranges of one. `width` trajectories keep
  /// the rank busy. In a plan of one point, rank 0 gets the last task, which merges the others.
  std::vector<Task> lease(int rank, std::uint64_t width);
  void apply(TaskUpdate update);
  bool is_done() const;
  /// The number of trajectories that were already in the store.
  std::uint64_t resumed() const;
  /// Saves to the plan's store whatever is new.
  void save();

 private:
  /// A point that several ranks share.
  struct SplitPoint {
    /// The trajectories that no task has been given yet.
    Ranges left;
    /// The parts of its tasks that have ended. Its next task takes them along and merges them.
    Parts parts;
    int running_tasks = 0;
    bool failed = false;
  };
  /// The number of trajectories in a rank's last lease, and the time of that lease.
  struct ChunkSize {
    double wanted = 0;
    Clock::time_point leased_at = {};
  };

  std::uint64_t point_at(std::uint64_t k) const { return plan_.first + k * plan_.stride; }
  double next_chunk_size(int rank, std::uint64_t width);
  Parts recall(std::uint64_t point, Ranges& left);
  Task issue(Task task);
  void lease_range(std::uint64_t point, double chunk_size, std::vector<Task>& tasks);
  void queue_merge_if_ready(std::uint64_t point);
  void complete(std::uint64_t point, Parts parts, Words record);

  const Plan& plan_;
  const Clock::time_point start_ = Clock::now();

  mutable std::mutex mutex_;
  std::vector<ChunkSize> chunk_sizes_;
  std::uint64_t points_begun_ = 0;
  std::uint64_t next_id_ = 0;
  std::uint64_t resumed_ = 0;
  bool unsaved_ = false;
  /// The tasks that are running, indexed by id, with the newest parts of each.
  std::map<std::uint64_t, Task> leased_;
  std::map<std::uint64_t, SplitPoint> splits_;
  /// The tasks that finish split points whose parts have all come in.
  std::deque<Task> merge_tasks_;
};

}  // namespace tallywalk
