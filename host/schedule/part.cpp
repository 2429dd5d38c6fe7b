#include "host/schedule/part.hpp"

#include <algorithm>

namespace tallywalk {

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
    words.insert(words.end(), {part.grain, part.layout, part.work});
    append_list(words, part.tally);
  }
}

Parts read_parts(WordReader& words) {
  Parts parts;
  for (std::uint64_t left = words.length(); left > 0; --left) {
    Part part{read_ranges(words), words.word(), words.word(), words.word()};
    const auto tally = words.list();
    part.tally.assign(tally.begin(), tally.end());
    parts.push_back(std::move(part));
  }
  return parts;
}

Ranges aligned(const Ranges& ranges, const Job& job) {
  const auto align = [&](std::uint64_t number) {
    return number >= job.size() ? job.size() : number - number % job.grain();
  };
  Ranges result;
  for (const Range range : ranges.list()) {
    result.add({align(range.begin), align(range.end)});
  }
  return result;
}

Ranges keep_usable(Parts& parts, const Job& job) {
  std::ranges::sort(parts, std::greater(), [](const Part& part) { return part.ranges.count(); });
  Ranges covered;
  Parts usable;
  for (Part& part : parts) {
    if (part.grain == job.grain() && part.layout == job.layout() &&
        aligned(part.ranges, job) == part.ranges && !part.ranges.overlaps(covered)) {
      covered.add(part.ranges);
      usable.push_back(std::move(part));
    }
  }
  parts = std::move(usable);
  return covered;
}

Counted Counted::load(const Part& part, const Job& job) {
  Counted counted{part.ranges, job.make_tally()};
  WordReader words(part.tally);
  counted.tally->load(words);
  WordReader::expect(words.finished());
  counted.tally->work = part.work;
  return counted;
}

void Counted::save(Parts& parts, const Job& job) const {
  if (tally) {
    parts.push_back({ranges, job.grain(), job.layout(), tally->work});
    tally->save(parts.back().tally);
  }
}

void Counted::absorb(Counted other) {
  if (!tally) {
    *this = std::move(other);
  } else if (other.tally) {
    ranges.add(other.ranges);
    tally->merge(*other.tally);
    tally->work += other.tally->work;
  }
}

}  // namespace tallywalk
