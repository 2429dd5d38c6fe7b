// What the scheduler is asked to do. A plain run is a plan of one point.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "host/schedule/part.hpp"

namespace tallywalk {

/// Keeps finished work beyond the life of the process. Its calls never overlap.
class Store {
 public:
  virtual ~Store() = default;
  /// Whether `keep` has been given the point, at this sample size.
  virtual bool has_finished(std::uint64_t point) const = 0;
  /// Returns the stored parts of an unfinished point.
  virtual Parts recall(std::uint64_t point) = 0;
  /// Takes a point that has reached the plan's goal. It is durable after the next `save`.
  virtual void keep(std::uint64_t point, Parts parts, const Words& record) = 0;
  /// Replaces the parts of these unfinished points, and makes everything durable.
  virtual void save(std::map<std::uint64_t, Parts> unfinished) = 0;
};

/// The points to run, and what to do with each one's tally. A point's record is its serialised
/// result.
struct Plan {
  /// The points are numbered `first`, `first + stride`, and so on.
  std::uint64_t points = 1;
  std::uint64_t first = 0;
  std::uint64_t stride = 1;
  /// The points of all shards together.
  std::uint64_t points_in_study = 1;
  /// The trajectories wanted of each point.
  Ranges goal = {};
  /// Any one of the jobs. All have its size, and it stands for them in the choice of devices.
  std::shared_ptr<const Job> exemplar = {};
  std::function<std::shared_ptr<const Job>(std::uint64_t point)> make_job = {};

  /// Makes the record of a point that has reached the goal. It runs on any thread of any rank, but
  /// on rank 0 if the plan has one point. What it throws ends the run.
  std::function<Words(std::uint64_t point, const Job& job, LoadedPart part)> finish = {};
  /// Makes the record of a point that failed. Without it, the error ends the run.
  std::function<Words(std::uint64_t point, Error& error)> fail = {};
  /// Gets each record on rank 0, one at a time.
  std::function<void(std::uint64_t point, Words record)> receive = {};

  /// Whether rank 0 has a store.
  bool saves = false;
  Store* store = nullptr;
};

/// A unit of work for one rank: it runs those of a point's `ranges` that `parts` does not cover.
struct Task {
  std::uint64_t id = 0;
  std::uint64_t point = 0;
  /// Whether the ranges are the whole goal, so that the task ends with the point's record.
  bool whole = true;
  Ranges ranges = {};
  Parts parts = {};
};

/// A rank's report on one of its tasks.
struct TaskUpdate {
  std::uint64_t id = 0;
  bool ended = false;
  /// Until the task has ended, this is all of its finished work, which replaces any earlier parts.
  Parts parts = {};
  Words record = {};
};

}  // namespace tallywalk
