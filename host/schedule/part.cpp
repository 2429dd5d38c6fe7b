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
    words.insert(words.end(),
                 {static_cast<std::uint64_t>(part.written_by),
                  static_cast<std::uint64_t>(part.written_by - part.drawn_by), part.work});
    append_list(words, part.tally);
  }
}

Parts read_parts(WordReader& words) {
  Parts parts;
  for (std::uint64_t left = words.length(); left > 0; --left) {
    Part part{read_ranges(words)};
    const std::uint64_t version = words.word();
    const std::uint64_t age = words.word();
    if (version > sampler_version) {
      throw InputError("its counts come from a newer tallywalk");
    }
    WordReader::expect(age < version);
    part.written_by = static_cast<int>(version);
    part.drawn_by = static_cast<int>(version - age);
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
  WordReader words(part.tally, part.written_by);
  loaded.tally->load(words);
  WordReader::expect(words.finished());
  loaded.tally->work = part.work;
  loaded.tally->drawn_by = part.drawn_by;
  return loaded;
}

void LoadedPart::save(Parts& parts) const {
  if (tally) {
    parts.push_back({.ranges = ranges, .work = tally->work, .drawn_by = tally->drawn_by});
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
    tally->drawn_by = std::min(tally->drawn_by, other.tally->drawn_by);
  }
}

Result result_of(const Job& job, const Tally& tally) {
  Result result = job.finish(tally);
  if (tally.drawn_by < job.version()) {
    std::visit(
        [&](Outcome& outcome) {
          outcome.notes.emplace_back(
              job.pools_versions()
                  ? "The result includes stored counts from an older version of the sampler. They "
                    "follow the same law, but a fresh run with this seed draws other numbers."
                  : "The result is that of stored chains from an older version of the sampler. A "
                    "fresh run with this seed draws other numbers.");
        },
        result);
  }
  return result;
}

}  // namespace tallywalk
