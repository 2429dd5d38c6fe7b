// What the scheduler is asked to do. A plain run is a plan of one point.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "host/schedule/part.hpp"

namespace tallywalk {

/// Where finished work outlives the process. Calls come one at a time.
class Store {
 public:
  virtual ~Store() = default;
  /// Whether `keep` has had the point, at this sample size.
  virtual bool has_finished(std::uint64_t point) const = 0;
  virtual Parts recall(std::uint64_t point) = 0;
  /// Takes a point that has reached the plan's goal. It is safe after the next `save`.
  virtual void keep(std::uint64_t point, Parts parts, const Words& record) = 0;
  /// Replaces the parts of these unfinished points, and makes everything safe.
  virtual void save(std::map<std::uint64_t, Parts> unfinished) = 0;
};

struct Plan {
  /// The points are numbered `first`, `first + stride`, and so on.
  std::uint64_t points = 1;
  std::uint64_t first = 0;
  std::uint64_t stride = 1;
  /// The trajectories wanted of each point.
  Ranges goal = {};
  /// Any one of the jobs, which stands for them all in the choice of devices.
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

/// Ranges of one point, to be added to its `parts`.
struct Task {
  std::uint64_t id = 0;
  std::uint64_t point = 0;
  /// Whether the ranges are the whole goal, so that the task ends with the point's record.
  bool whole = true;
  Ranges ranges = {};
  Parts parts = {};
};

/// News of a task.
struct Delivery {
  std::uint64_t id = 0;
  bool ended = false;
  /// Before the end: all that the task has so far.
  Parts parts = {};
  Words record = {};
};

}  // namespace tallywalk
