#include "tallywalk/pieces.hpp"

#include <fmt/format.h>

#include "host/schedule/scheduler.hpp"

namespace tallywalk {
namespace {

PartialTally saved(const Counted& counted, const Job& job) {
  Parts parts;
  counted.save(parts, job);
  PartialTally tally{{sampler_version}};
  append_parts(tally.words, parts);
  return tally;
}

Counted loaded(const PartialTally& tally, const Job& job) {
  if (tally.words.empty()) {
    return {};
  }
  WordReader words(tally.words);
  WordReader::expect(words.word() == sampler_version);
  Parts parts = read_parts(words);
  const std::size_t count = parts.size();
  keep_usable(parts, job);
  WordReader::expect(words.finished() && count <= 1 && parts.size() == count);
  return parts.empty() ? Counted() : Counted::load(parts.front(), job);
}

}  // namespace

PreparedStudy::PreparedStudy(const Study& study) : job_(make_job(study)) {}

std::uint64_t PreparedStudy::size() const {
  return job_->size();
}

std::uint64_t PreparedStudy::grain() const {
  return job_->grain();
}

PartialTally PreparedStudy::sample(std::uint64_t begin, std::uint64_t end,
                                   const Options& options) const {
  const Ranges ranges({begin, end});
  if (begin > end || aligned(ranges, *job_) != ranges) {
    throw InputError(
        fmt::format("{} to {} is no piece of this study", begin, end), "",
        fmt::format("begin and end at multiples of {} up to {}, or end there", grain(), size()));
  }
  if (ranges.empty()) {
    return {};
  }
  return saved({ranges, sample_job(*job_, options, Range{begin, end}).tally}, *job_);
}

PartialTally PreparedStudy::merge(const PartialTally& a, const PartialTally& b) const {
  Counted total = loaded(a, *job_);
  Counted more = loaded(b, *job_);
  if (total.ranges.overlaps(more.ranges)) {
    throw InputError("the two tallies have trajectories in common");
  }
  total.absorb(std::move(more));
  return saved(total, *job_);
}

Result PreparedStudy::finish(const PartialTally& tally) const {
  const Counted total = loaded(tally, *job_);
  if (const Ranges missing = Ranges({0, size()}).without(total.ranges); !missing.empty()) {
    throw InputError(fmt::format("the tally lacks {} trajectories, from number {} on",
                                 missing.count(), missing.list().front().begin));
  }
  return job_->finish(*total.tally);
}

}  // namespace tallywalk
