// Gathers the notes of a sweep's points, so that each is shown once with the points concerned.
#pragma once

#include <map>
#include <set>

#include "tallywalk/sweep.hpp"

namespace tallywalk {

/// Notes that differ only in their numbers count as one. Points may be added in any order.
class PointNotes {
 public:
  void add(std::uint64_t point, const std::vector<std::string>& notes);
  bool empty() const { return groups_.empty(); }
  /// A sentence for each note, in the order of the first points that have them.
  std::vector<std::string> sentences(const Sweep& sweep) const;

 private:
  struct Group {
    std::uint64_t count = 0;
    /// The first few points that have the note.
    std::set<std::uint64_t> points;
    /// The note as the first point has it, and its index among that point's notes.
    std::string text;
    std::size_t index = 0;
    bool numbers_vary = false;
  };

  std::map<std::string, Group> groups_;
};

}  // namespace tallywalk
