// Finished ranges and their tally: what checkpoints hold, and what ranks send each other.
#pragma once

#include <memory>
#include <vector>

#include "host/schedule/job.hpp"

namespace tallywalk {

/// It can be kept and passed on without the job.
struct Part {
  Ranges ranges;
  /// Those of the job that made it.
  std::uint64_t grain = 1;
  std::uint64_t layout = 0;
  std::uint64_t work = 0;
  Words tally;
};

using Parts = std::vector<Part>;

void append_ranges(Words& words, const Ranges& ranges);
Ranges read_ranges(WordReader& words);
void append_parts(Words& words, const Parts& parts);
Parts read_parts(WordReader& words);

/// Moves each end down to a multiple of the job's grain, unless it is the job's own end. Ranges
/// that adjoin still do afterwards.
Ranges aligned(const Ranges& ranges, const Job& job);

/// Drops the parts that `job` would not have made, and those that repeat a larger one's
/// trajectories. Returns the ranges of the others.
Ranges keep_usable(Parts& parts, const Job& job);

/// A part in the form in which it can grow.
struct Counted {
  Ranges ranges = {};
  /// Null while there are no ranges.
  std::unique_ptr<Tally> tally = {};

  static Counted load(const Part& part, const Job& job);
  /// Appends nothing if there are no ranges.
  void save(Parts& parts, const Job& job) const;
  void absorb(Counted other);
};

}  // namespace tallywalk
