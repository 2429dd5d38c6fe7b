// Runs a study piece by piece, for callers who share out the work themselves.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "tallywalk/study.hpp"

namespace tallywalk {

class Job;

/// The tally of some of a study's trajectories or chains, with their numbers. The words may be
/// stored or sent as they are. No words stand for the empty tally.
struct PartialTally {
  std::vector<std::uint64_t> words;
};

/// A study that is ready to sample. It is thread-safe. However its trajectories are
/// split and merged, `finish` gives the numbers that `run(study)` does.
class PreparedStudy {
 public:
  explicit PreparedStudy(const Study& study);

  /// The number of trajectories or chains.
  std::uint64_t size() const;
  /// Pieces begin and end at multiples of this, which is 1 for every study.
  std::uint64_t grain() const;

  /// Runs the trajectories numbered from `begin` up to, but not including, `end`.
  PartialTally sample(std::uint64_t begin, std::uint64_t end, const Options& options = {}) const;
  /// Adds two tallies, which must come from this study and have no trajectory in common.
  PartialTally merge(const PartialTally& a, const PartialTally& b) const;
  /// Makes the result. Throws an `InputError` unless the tally has every trajectory. The result has
  /// no `run`.
  Result finish(const PartialTally& tally) const;

 private:
  std::shared_ptr<const Job> job_;
};

}  // namespace tallywalk
