#include "host/batch/point_notes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace tallywalk {
namespace {

constexpr std::size_t most_points_named = 5;

/// The note with # for each number that is not part of a name, such as x2 or z[3].
std::string without_numbers(const std::string& note) {
  std::string pattern;
  for (std::size_t at = 0; at < note.size();) {
    const unsigned char before = at == 0 ? ' ' : note[at - 1];
    const bool in_name = std::isalnum(before) != 0 || before == '_' || before == '[';
    const unsigned char digit = note[at + (note[at] == '-' ? 1 : 0)];
    if (!in_name && std::isdigit(digit) != 0) {
      at = std::min(note.find_first_not_of("0123456789.,e+-", at), note.size());
      pattern += '#';
    } else {
      pattern += note[at++];
    }
  }
  return pattern;
}

}  // namespace

void PointNotes::add(std::uint64_t point, const std::vector<std::string>& notes) {
  std::set<std::string> patterns;
  for (std::size_t index = 0; index < notes.size(); ++index) {
    // Two notes of one point stay apart, however alike they are.
    std::string pattern = without_numbers(notes[index]);
    while (!patterns.insert(pattern).second) {
      pattern += '#';
    }
    Group& group = groups_[pattern];
    group.numbers_vary |= group.count++ > 0 && group.text != notes[index];
    group.points.insert(point);
    if (*group.points.begin() == point) {
      group.text = notes[index];
      group.index = index;
    }
    if (group.points.size() > most_points_named) {
      group.points.erase(std::prev(group.points.end()));
    }
  }
}

std::vector<std::string> PointNotes::sentences(const Sweep& sweep) const {
  std::map<std::pair<std::uint64_t, std::size_t>, const Group*> in_order;
  for (const auto& [pattern, group] : groups_) {
    in_order[{*group.points.begin(), group.index}] = &group;
  }
  std::vector<std::string> sentences;
  for (const auto& [first, group] : in_order) {
    std::vector<std::string> named;
    named.reserve(group->points.size());
    for (const std::uint64_t point : group->points) {
      named.push_back(sweep.describe(point));
    }
    const std::string where =
        group->count == 1 ? named.front()
        : group->count == sweep.size()
            ? "every point"
            : fmt::format("{} of {} points ({}{})", group->count, sweep.size(),
                          fmt::join(named, "; "), group->count > named.size() ? "; ..." : "");
    sentences.push_back(fmt::format(
        "At {}{}: {}", where,
        group->numbers_vary ? fmt::format(", with the numbers of {}", named.front()) : "",
        group->text));
  }
  return sentences;
}

}  // namespace tallywalk
