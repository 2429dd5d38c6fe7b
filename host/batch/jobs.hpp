// The jobs of a study or of a sweep's points, and the plans that run them.
#pragma once

#include <mutex>

#include "host/schedule/plan.hpp"
#include "tallywalk/study_file.hpp"

namespace tallywalk {

/// Makes the job of each point when it is needed.
class Jobs {
 public:
  /// Without a `sweep` there is one point. Without `sampled`, a job only computes the reference.
  /// Makes the first job that can be made, beginning with that of `first_choice`. If none can, the
  /// mistake is the study's and not a point's, and is thrown.
  Jobs(const Sweep* sweep, std::function<Study(std::uint64_t point)> study_at, bool sampled,
       std::uint64_t first_choice = 0, bool with_reference = true);

  std::uint64_t points() const { return sweep_ == nullptr ? 1 : sweep_->size(); }
  /// The sample size of each point.
  std::uint64_t size() const { return exemplar_->size(); }
  /// The first job that was made, which stands for all in the choice of devices.
  const std::shared_ptr<const Job>& exemplar() const { return exemplar_; }
  /// The point whose job is the exemplar.
  std::uint64_t exemplar_point() const { return exemplar_point_; }

  /// The plan that runs all points.
  Plan plan();
  /// The plan of one shard: every `count`-th point, or, with fewer points than shards, a slice of
  /// one. `sizes` are the sample sizes that the shard has been run with, in increasing order. Each
  /// increase is sliced by itself, so that the shard's earlier work stays its own.
  Plan plan(const Shard& shard, const Words& sizes);

 private:
  std::shared_ptr<const Job> make(std::uint64_t point) const;
  std::shared_ptr<const Job> at(std::uint64_t point);

  const Sweep* sweep_;
  std::function<Study(std::uint64_t)> study_at_;
  bool sampled_;
  bool with_reference_;
  std::uint64_t exemplar_point_ = 0;
  std::shared_ptr<const Job> exemplar_;

  /// The newest job is cached, since a rank may get several ranges of one point in a row, and
  /// should not repeat its pilot for each.
  std::mutex mutex_;
  std::pair<std::uint64_t, std::shared_ptr<const Job>> newest_;
};

}  // namespace tallywalk
