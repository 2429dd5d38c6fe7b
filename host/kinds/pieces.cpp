#include "tallywalk/pieces.hpp"

#include <fmt/format.h>

#include "host/kinds/kinds.hpp"
#include "host/schedule/scheduler.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

PartialTally saved(const LoadedPart& part) {
  Parts parts;
  part.save(parts);
  PartialTally tally{{sampler_version}};
  append_parts(tally.words, parts);
  return tally;
}

LoadedPart loaded(const PartialTally& tally, const Job& job) {
  if (tally.words.empty()) {
    return {};
  }
  WordReader words(tally.words);
  WordReader::expect(words.word() <= sampler_version);
  Parts parts = read_parts(words);
  const std::size_t count = parts.size();
  keep_usable(parts, job.size());
  WordReader::expect(words.finished() && count <= 1 && parts.size() == count);
  return parts.empty() ? LoadedPart() : LoadedPart::load(parts.front(), job);
}

}  // namespace

PreparedStudy::PreparedStudy(const Study& study) : job_(make_job(study)) {}

std::uint64_t PreparedStudy::size() const {
  return job_->size();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): a documented member.
std::uint64_t PreparedStudy::grain() const {
  return 1;
}

PartialTally PreparedStudy::sample(std::uint64_t begin, std::uint64_t end,
                                   const Options& options) const {
  const FloatingPointScope scope;
  const Ranges ranges({begin, end});
  if (begin > end || end > size()) {
    throw InputError(fmt::format("{} to {} is no piece of this study", begin, end), "",
                     fmt::format("give a begin and an end in order, up to {}", size()));
  }
  if (ranges.empty()) {
    return {};
  }
  return saved({ranges, sample_job(*job_, options, Range{begin, end}).tally});
}

PartialTally PreparedStudy::merge(const PartialTally& a, const PartialTally& b) const {
  const FloatingPointScope scope;
  LoadedPart total = loaded(a, *job_);
  LoadedPart more = loaded(b, *job_);
  if (total.ranges.overlaps(more.ranges)) {
    throw InputError("the two tallies have trajectories in common");
  }
  const auto is_old = [&](const LoadedPart& part) {
    return part.tally->drawn_by < job_->version();
  };
  if (total.tally && more.tally && !job_->pools_versions() && is_old(total) != is_old(more)) {
    throw InputError("the two tallies come from different versions of the sampler", "",
                     "sample the older piece again");
  }
  total.merge(std::move(more));
  return saved(total);
}

Result PreparedStudy::finish(const PartialTally& tally) const {
  const FloatingPointScope scope;
  const LoadedPart total = loaded(tally, *job_);
  if (const Ranges missing = Ranges({0, size()}).without(total.ranges); !missing.empty()) {
    throw InputError(fmt::format("the tally lacks {} trajectories, from number {} on",
                                 missing.count(), missing.list().front().begin));
  }
  return result_of(*job_, *total.tally);
}

}  // namespace tallywalk
