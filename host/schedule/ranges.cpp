#include "host/schedule/ranges.hpp"

#include <algorithm>

namespace tallywalk {

std::uint64_t Ranges::count() const {
  std::uint64_t count = 0;
  for (const Range range : list_) {
    count += range.size();
  }
  return count;
}

void Ranges::add(Range range) {
  if (range.begin >= range.end) {
    return;
  }
  const auto first = std::ranges::lower_bound(list_, range.begin, {}, &Range::end);
  const auto last = std::ranges::upper_bound(list_, range.end, {}, &Range::begin);
  if (first != last) {
    range = {std::min(range.begin, first->begin), std::max(range.end, (last - 1)->end)};
  }
  list_.insert(list_.erase(first, last), range);
}

void Ranges::add(const Ranges& other) {
  for (const Range range : other.list_) {
    add(range);
  }
}

Ranges Ranges::without(const Ranges& other) const {
  Ranges rest;
  for (Range range : list_) {
    auto hole = std::ranges::upper_bound(other.list_, range.begin, {}, &Range::end);
    for (; hole != other.list_.end() && hole->begin < range.end; ++hole) {
      rest.add({range.begin, hole->begin});
      range.begin = hole->end;
    }
    rest.add(range);
  }
  return rest;
}

Range Ranges::take(std::uint64_t most) {
  if (list_.empty()) {
    return {};
  }
  Range& first = list_.front();
  const Range taken{first.begin, first.begin + std::min(most, first.size())};
  first.begin = taken.end;
  if (first.size() == 0) {
    list_.erase(list_.begin());
  }
  return taken;
}

}  // namespace tallywalk
