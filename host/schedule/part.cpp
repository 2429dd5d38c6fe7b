#include "host/schedule/part.hpp"

#include <algorithm>
#include <array>

namespace tallywalk {
namespace {

/// Two words of each stored part always have these values.
constexpr std::array<std::uint64_t, 2> reserved = {1, 0};

}  // namespace

void append_ranges(Words& words, const Ranges& ranges) {
  words.push_back(ranges.list().size());
  for (const Range range : ranges.list()) {
    words.insert(words.end(), {range.begin, range.end});
  }
}

Ranges read_ranges(WordReader& words) {
  Ranges ranges;
  for (std::uint64_t left = words.length(); left > 0; --left) {
    const Range range{words.word(), words.word()};
    WordReader::expect(range.begin < range.end &&
                       (ranges.empty() || ranges.list().back().end < range.begin));
    ranges.add(range);
  }
  return ranges;
}

void append_parts(Words& words, const Parts& parts) {
  words.push_back(parts.size());
  for (const Part& part : parts) {
    append_ranges(words, part.ranges);
    words.insert(words.end(), {reserved[0], reserved[1], part.work});
    append_list(words, part.tally);
  }
}

Parts read_parts(WordReader& words) {
  Parts parts;
  for (std::uint64_t left = words.length(); left > 0; --left) {
    Part part{read_ranges(words)};
    WordReader::expect(words.word() == reserved[0] && words.word() == reserved[1]);
    part.work = words.word();
    const auto tally = words.list();
    part.tally.assign(tally.begin(), tally.end());
    parts.push_back(std::move(part));
  }
  return parts;
}

Ranges keep_usable(Parts& parts, std::uint64_t size) {
  std::ranges::sort(parts, std::greater(), [](const Part& part) { return part.ranges.count(); });
  Ranges covered;
  Parts usable;
  for (Part& part : parts) {
    if (!part.ranges.overlaps(Ranges({size, UINT64_MAX})) && !part.ranges.overlaps(covered)) {
      covered.add(part.ranges);
      usable.push_back(std::move(part));
    }
  }
  parts = std::move(usable);
  return covered;
}

LoadedPart LoadedPart::load(const Part& part, const Job& job) {
  LoadedPart loaded{part.ranges, job.make_tally()};
  WordReader words(part.tally);
  loaded.tally->load(words);
  WordReader::expect(words.finished());
  loaded.tally->work = part.work;
  return loaded;
}

void LoadedPart::save(Parts& parts) const {
  if (tally) {
    parts.push_back({ranges, tally->work});
    tally->save(parts.back().tally);
  }
}

void LoadedPart::merge(LoadedPart other) {
  if (!tally) {
    *this = std::move(other);
  } else if (other.tally) {
    ranges.add(other.ranges);
    tally->merge(*other.tally);
    tally->work += other.tally->work;
  }
}

}  // namespace tallywalk
