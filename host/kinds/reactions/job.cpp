#include "host/kinds/reactions/job.hpp"

#include <fmt/format.h>

#include "host/kinds/reactions/reference/exact.hpp"
#include "host/kinds/reactions/verdict.hpp"
#include "host/schedule/scheduler.hpp"
#include "kernels/random/one_lane.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t max_path_values = 40'000'000;
/// What a reference may cost when it is asked for by itself. An operation takes about a nanosecond.
constexpr double operations_alone = 2e10;

/// What a reference may cost in a run of so many events. A small run gets a few hundredths of a
/// second, and a large one a small share of its own time.
double operations_for(std::uint64_t work) {
  const auto events = static_cast<double>(work);
  return std::min({4e6 + 20 * events, 4e7 + events / 64, 2e9});
}

std::uint64_t checked_sample_size(const ReactionEnsemble& ensemble) {
  for (const auto& [key, count] : {std::pair{"trajectories", ensemble.trajectories},
                                   std::pair{"max_events", ensemble.max_events}}) {
    if (count == 0) {
      throw InputError(fmt::format("{} is 0", key), key, "give a count of at least 1");
    }
  }
  return ensemble.trajectories;
}

/// Says which quantities had no finite value in some trajectories.
void note_undefined_values(const ReactionSample& sample, std::vector<std::string>& notes) {
  const auto note = [&](const std::string& name) {
    notes.push_back(fmt::format(
        "{} is undefined or infinite in some trajectories, and its summary leaves those out",
        name));
  };
  for (std::size_t k = 0; k < sample.species.size(); ++k) {
    if (std::ranges::min(sample.quantities[k], {}, &SampledQuantity::count).count <
        sample.trajectories) {
      note(sample.species[k]);
    }
  }
  const double eligible = static_cast<double>(sample.trajectories) * sample.given.value_or(1);
  for (const auto& outcome : sample.outcomes) {
    if (!outcome.share && static_cast<double>(outcome.count) < eligible - 0.5) {
      note(outcome.name);
    }
  }
  if (sample.given == 0.0) {
    notes.emplace_back("no trajectory met given, so the outcomes have no summary");
  }
}

class ReactionJob final : public Job {
 public:
  ReactionJob(const ReactionStudy& study, kernels::SweepPoint point)
      : model_(study.network, study.ensemble),
        trajectories_(checked_sample_size(study.ensemble)),
        notes_(study.network.notes),
        sampler_(model_, kernels::one_lane::stream_key(study.ensemble.seed, point),
                 study.ensemble.max_events) {
    if (const std::uint64_t count = std::min(study.ensemble.paths, trajectories_); count > 0) {
      bool complete = false;
      paths_ = sampler_.paths(count, max_path_values, complete);
      if (!complete) {
        throw RunError(fmt::format("the first {} paths have more than the limit of {} numbers",
                                   count, max_path_values),
                       "paths", "ask for fewer paths, or shorten times");
      }
    }
  }

  std::uint64_t size() const override { return trajectories_; }
  bool same_on_all_hardware() const override { return true; }
  double compile_seconds() const override { return short_compile_seconds; }
  int version() const override { return 2; }
  std::string method() const override {
    return sampler_.network().shape.thinned > 0 ? "thinning" : "events";
  }
  std::unique_ptr<Tally> make_tally() const override {
    return std::make_unique<ReactionTally>(ReactionCounts(model_));
  }
  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return sampler_.make_worker(device);
  }

  ReactionSample sample(const Tally& tally) const {
    ReactionSample sample = ReactionTally::counts_in(tally).sample(model_);
    sample.paths = paths_;
    return sample;
  }

  Result finish(const Tally& tally) const override {
    ReactionResult result = {{notes_}, model_.reported, model_.times, sample(tally)};
    note_undefined_values(*result.empirical, result.notes);
    if (!with_reference) {
      result.verdict = skipped_verdict();
      return result;
    }
    try {
      result.exact = solve_network(model_, operations_for(tally.work));
    } catch (const RunError&) {  // NOLINT(bugprone-empty-catch): the paths are checked anyway.
    }
    const ReplayCheck replay =
        check_by_replay(model_, sampler_, static_cast<const ReactionTally&>(tally),
                        *result.empirical, events_to_replay(tally.work));
    result.checked_events = replay.events;
    result.verdict = result.exact
                         ? worse_of(compare(*result.empirical, *result.exact), replay.verdict)
                         : replay.verdict;
    result.verdict->method = result.exact ? "reference" : "paths";
    return result;
  }

  std::optional<Result> with_example_paths(const Result& result) const override {
    ReactionResult copy = std::get<ReactionResult>(result);
    if (copy.empirical->paths.empty()) {
      bool complete = false;
      auto paths = sampler_.paths(std::min<std::uint64_t>(4, trajectories_), 4'000'000, complete);
      if (complete) {
        copy.empirical->paths = std::move(paths);
      }
    }
    return copy;
  }

 private:
  ReactionModel model_;
  std::uint64_t trajectories_;
  std::vector<std::string> notes_;
  ReactionSampler sampler_;
  std::vector<ReactionPath> paths_;
};

}  // namespace

std::unique_ptr<Job> make_job(const ReactionStudy& study, kernels::SweepPoint point) {
  return std::make_unique<ReactionJob>(study, point);
}

ReactionResult solve_study(const ReactionStudy& study) {
  ReactionExact exact = solve(study.network, study.ensemble);
  return {{study.network.notes}, exact.species, exact.times, std::nullopt, std::move(exact)};
}

ReactionSample simulate(const ReactionNetwork& network, const ReactionEnsemble& ensemble,
                        const Options& options) {
  const FloatingPointScope scope;
  const ReactionJob job({network, ensemble}, {});
  return job.sample(*sample_job(job, options).tally);
}

ReactionExact solve(const ReactionNetwork& network, const ReactionEnsemble& ensemble) {
  const FloatingPointScope scope;
  return solve_network(ReactionModel(network, ensemble), operations_alone);
}

}  // namespace tallywalk
