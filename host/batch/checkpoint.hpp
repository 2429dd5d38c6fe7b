// Keeps finished work in two files: a head, and for a sweep the finished points.
#pragma once

#include "host/batch/checkpoint_format.hpp"
#include "host/batch/file_descriptor.hpp"
#include "host/schedule/plan.hpp"
#include "host/schedule/timing.hpp"

namespace tallywalk {

/// The store of a run with a folder. Finished points are appended to their file, and count only
/// once a new head includes them. So a crash at any moment leaves the checkpoint as it was at the
/// last save.
class Checkpoint final : public Store {
 public:
  /// Reads and checks the files, if there are any, and changes nothing. Throws an `InputError` if
  /// they are damaged or another study's.
  Checkpoint(std::filesystem::path path, std::string label, std::uint64_t size);

  /// Throws an `InputError` if the file is damaged.
  static CheckpointHead read_head(const std::filesystem::path& path);
  /// The file with the finished points of the checkpoint at `path`.
  static std::filesystem::path points_path(std::filesystem::path path) { return path += "-points"; }

  bool has_finished(std::uint64_t point) const override;
  Parts recall(std::uint64_t point) override;
  void keep(std::uint64_t point, Parts parts, const Words& record) override;
  void save(std::map<std::uint64_t, Parts> unfinished) override;

  /// From now on, `recall` never mixes parts from before this sampler version with later ones. It
  /// gives the older parts only if they cover the `goal`, and otherwise the point starts again.
  void keep_versions_apart(int version, Ranges goal);
  /// Whether `recall` has dropped older parts, so that their chains are run again.
  bool has_restarted() const { return has_restarted_; }
  /// The `sampler_version` of the oldest release that drew counts of a finished point.
  int drawn_by() const { return drawn_by_; }

  /// Marks the plan as finished, and saves that.
  void finish();
  /// Adds the work in a shard's checkpoint to this one.
  void merge_shard(Checkpoint& shard);

  /// The sample sizes that have been run, in increasing order.
  const Words& sizes() const { return head_.sizes; }
  /// The seconds that earlier runs, or the shards, have spent.
  double earlier_seconds() const { return std::max(own_seconds_, shard_seconds_); }
  /// The record of a finished point. Any thread may call this once the run is over.
  Words record(std::uint64_t point) const;

 private:
  /// The offset of a point's newest entry, and whether that entry has this run's sample size.
  struct Slot {
    std::uint64_t offset : 62 = 0;
    std::uint64_t exists : 1 = 0;
    std::uint64_t is_current : 1 = 0;
  };

  Words read_words(std::uint64_t offset, std::uint64_t count) const;
  Words entry_at(std::uint64_t offset) const;
  Parts stored_parts(std::uint64_t point) const;
  void index_points();
  void index(const FinishedPoint& entry, std::uint64_t offset);
  void append(const FinishedPoint& entry);

  std::filesystem::path path_;
  std::uint64_t size_;
  CheckpointHead head_;
  FileDescriptor points_;
  bool is_writing_ = false;
  std::vector<Slot> slots_;
  int least_version_ = 0;
  Ranges goal_;
  bool has_restarted_ = false;
  int drawn_by_ = sampler_version;
  double own_seconds_ = 0;
  double shard_seconds_ = 0;
  Clock::time_point start_ = Clock::now();
};

}  // namespace tallywalk
