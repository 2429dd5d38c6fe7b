#include "host/kinds/birth_death/job.hpp"

#include <fmt/format.h>

#include "host/kinds/birth_death/model/ensemble.hpp"
#include "host/kinds/birth_death/model/outlook.hpp"
#include "host/kinds/birth_death/sampling/sampler.hpp"
#include "host/kinds/birth_death/uncertain_job.hpp"
#include "host/schedule/scheduler.hpp"
#include "kernels/birth_death/step/one_lane.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

constexpr std::size_t max_path_points = 20'000'000;

/// Returns a sampler's path with the ensemble's start added to its times.
Path dated(Path path, const Ensemble& ensemble) {
  for (double& time : path.times) {
    time += ensemble.start;
  }
  return path;
}

std::vector<Path> first_paths(const PopulationSampler& sampler, const Ensemble& ensemble) {
  std::vector<Path> paths;
  std::size_t points = 0;
  while (paths.size() < std::min(ensemble.paths, ensemble.trajectories)) {
    paths.push_back(dated(sampler.path(paths.size(), max_path_points - points), ensemble));
    points += paths.back().times.size();
    if (points > max_path_points) {
      throw RunError(fmt::format("the first {} paths have more than the limit of {} jumps",
                                 paths.size(), max_path_points),
                     "paths", "ask for fewer paths");
    }
  }
  return paths;
}

/// Estimates the cost of thinning from a few replayed paths, which take a small share of it.
double thinning_core_seconds(const PopulationSampler& sampler, const Ensemble& ensemble) {
  constexpr double seconds_a_jump = 5e-9;
  constexpr double seconds_an_observed_sojourn = 15e-9;
  constexpr std::size_t enough_jumps = 20'000;
  // A GPU is the faster for any run with this many jumps, so paths need be followed no further.
  constexpr std::uint64_t plenty = 100'000'000'000;
  const std::size_t most_jumps = std::min<std::uint64_t>(plenty / ensemble.trajectories, 2'000'000);
  const std::uint64_t most_paths = std::min<std::uint64_t>(ensemble.trajectories / 1024 + 1, 1024);
  std::uint64_t paths = 0;
  std::size_t jumps = 0;
  while (paths < most_paths && jumps < enough_jumps) {
    jumps += sampler.path(paths++, most_jumps).times.size();
  }
  const double mean_jumps = static_cast<double>(jumps) / static_cast<double>(paths);
  const double observed = std::min(mean_jumps, static_cast<double>(ensemble.times.size()));
  return static_cast<double>(ensemble.trajectories) *
         (seconds_a_jump * mean_jumps + seconds_an_observed_sojourn * observed);
}

void add_reference(const BirthDeathStudy& study, BirthDeathResult& result) {
  result.exact = solve(study.model, study.ensemble);
  result.notes.insert(result.notes.end(), result.exact->notes.begin(), result.exact->notes.end());
}

class BirthDeathJob final : public Job {
 public:
  BirthDeathJob(BirthDeathStudy study, kernels::SweepPoint point)
      : study_(std::move(study)),
        process_(Process(study_.model, study_.ensemble.stop_at).starting_at(study_.ensemble.start)),
        elapsed_(from_start(study_.ensemble)) {
    const Ensemble& ensemble = study_.ensemble;
    validate_for_sampling(ensemble);
    sampler_ =
        choose_sampler(process_, elapsed_, kernels::one_lane::stream_key(ensemble.seed, point));
    paths_ = first_paths(*sampler_, ensemble);
  }

  std::uint64_t size() const override { return study_.ensemble.trajectories; }
  double compile_seconds() const override {
    return process_.depends_on_time() ? short_compile_seconds : 0;
  }
  bool same_on_all_hardware() const override { return !process_.depends_on_time(); }
  double estimated_core_seconds() const override {
    return thinning_core_seconds(*sampler_, elapsed_);
  }
  std::string method() const override { return sampler_->method(); }
  int version() const override { return sampler_->version(); }
  std::unique_ptr<Tally> make_tally() const override { return empty_tally(study_.ensemble); }
  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return sampler_->make_worker(device);
  }
  bool shares_launches() const override { return sampler_->shares_launches(); }
  std::unique_ptr<SharedRange> share(Range range) const override { return sampler_->share(range); }

  BirthDeathSample sample(const Tally& tally) const {
    BirthDeathSample sample = PopulationTally::counts_in(tally).sample(study_.ensemble.times);
    sample.paths = paths_;
    return sample;
  }

  Result finish(const Tally& tally) const override {
    BirthDeathResult result;
    result.times = study_.ensemble.times;
    result.empirical = sample(tally);
    result.outlook = outlook(process_, study_.ensemble, *result.empirical);
    if (!with_reference) {
      result.verdict = skipped_verdict();
      return result;
    }
    try {
      add_reference(study_, result);
      result.verdict = compare(*result.empirical, *result.exact);
    } catch (const RunError& error) {
      result.verdict = Verdict{.reason = error.message()};
    }
    return result;
  }

  std::optional<Result> with_example_paths(const Result& result) const override {
    constexpr std::uint64_t examples = 6;
    constexpr std::size_t most_jumps = 2'000'000;
    BirthDeathResult copy = std::get<BirthDeathResult>(result);
    std::vector<Path>& paths = copy.empirical->paths;
    for (std::uint64_t k = paths.size(); k < std::min(examples, size()); ++k) {
      Path path = method() == "direct" ? observed_path(k)
                                       : dated(sampler_->path(k, most_jumps), study_.ensemble);
      if (path.times.size() > most_jumps) {
        break;
      }
      paths.push_back(std::move(path));
    }
    return copy;
  }

 private:
  /// The population of one trajectory at the observation times, which is all that a direct run has.
  Path observed_path(std::uint64_t number) const {
    const BirthDeathSample one =
        sample(*sample_job(*this, {Backend::cpu, 1}, Range{number, number + 1}).tally);
    return {one.times, {one.mean.begin(), one.mean.end()}};
  }

  BirthDeathStudy study_;
  Process process_;
  /// The process and this ensemble count time from the start.
  Ensemble elapsed_;
  std::unique_ptr<PopulationSampler> sampler_;
  std::vector<Path> paths_;
};

}  // namespace

std::unique_ptr<Job> make_job(const BirthDeathStudy& study, kernels::SweepPoint point) {
  if (is_uncertain(study.ensemble)) {
    return make_uncertain_job(study, point);
  }
  return std::make_unique<BirthDeathJob>(study, point);
}

BirthDeathResult solve_study(const BirthDeathStudy& study) {
  BirthDeathResult result;
  result.times = study.ensemble.times;
  add_reference(study, result);
  result.outlook =
      outlook(Process(study.model, study.ensemble.stop_at), study.ensemble, *result.exact);
  return result;
}

BirthDeathSample simulate(const BirthDeath& model, const Ensemble& ensemble,
                          const Options& options) {
  const FloatingPointScope scope;
  if (is_uncertain(ensemble)) {
    const std::unique_ptr<Job> job = make_uncertain_job({model, ensemble}, {});
    job->with_reference = false;
    return *std::get<BirthDeathResult>(job->finish(*sample_job(*job, options).tally)).empirical;
  }
  const BirthDeathJob job({model, ensemble}, {});
  return job.sample(*sample_job(job, options).tally);
}

}  // namespace tallywalk
