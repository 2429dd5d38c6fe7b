// Sets of trajectory numbers.
#pragma once

#include <cstdint>
#include <vector>

namespace tallywalk {

/// The trajectories or chains numbered from `begin` up to, but not including, `end`.
struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

/// A set of numbers, held as ranges in increasing order of which no two touch.
class Ranges {
 public:
  Ranges() = default;
  explicit Ranges(Range range) { add(range); }

  const std::vector<Range>& list() const { return list_; }
  bool empty() const { return list_.empty(); }
  /// The size of the set.
  std::uint64_t count() const;
  bool operator==(const Ranges&) const = default;

  void add(Range range);
  void add(const Ranges& other);
  Ranges without(const Ranges& other) const;
  bool overlaps(const Ranges& other) const { return without(other) != *this; }
  /// Removes at most `most` numbers from the first range, and returns them.
  Range take(std::uint64_t most);

 private:
  std::vector<Range> list_;
};

inline std::uint64_t divide_up(std::uint64_t count, std::uint64_t by) {
  return count / by + (count % by == 0 ? 0 : 1);
}

}  // namespace tallywalk
