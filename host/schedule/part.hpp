// Finished ranges and their tally: what checkpoints hold, and what ranks send each other.
#pragma once

#include <memory>
#include <vector>

#include "host/schedule/job.hpp"

namespace tallywalk {

/// The tally of some finished ranges of one job, serialised so that it can be saved or sent.
struct Part {
  Ranges ranges;
  std::uint64_t work = 0;
  Words tally = {};
  /// The `sampler_version` of the release that serialised the tally, and `Tally::drawn_by`.
  int written_by = sampler_version;
  int drawn_by = sampler_version;
};

using Parts = std::vector<Part>;

void append_ranges(Words& words, const Ranges& ranges);
Ranges read_ranges(WordReader& words);
void append_parts(Words& words, const Parts& parts);
Parts read_parts(WordReader& words);

/// Drops the parts that reach past `size` trajectories, and those that repeat a larger part's
/// trajectories. Returns the ranges of the others.
Ranges keep_usable(Parts& parts, std::uint64_t size);

/// A part whose tally is deserialised, so that others can be merged into it.
struct LoadedPart {
  Ranges ranges = {};
  /// The tally is null while there are no ranges.
  std::unique_ptr<Tally> tally = {};

  static LoadedPart load(const Part& part, const Job& job);
  /// Appends the serialised part to `parts`, unless it has no ranges.
  void save(Parts& parts) const;
  void merge(LoadedPart other);
};

}  // namespace tallywalk
