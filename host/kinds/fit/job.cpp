#include "host/kinds/fit/job.hpp"

#include "host/kinds/fit/reference/peaks.hpp"
#include "host/kinds/fit/sampling/proposal.hpp"
#include "host/kinds/mcmc/job.hpp"
#include "host/schedule/scheduler.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

FitResult with_maximum(SamplerResult sampled, const FitPeaks& peaks) {
  FitResult result{std::move(sampled), peaks.maximum_likelihood()};
  const std::vector<std::string>& notes = result.maximum_likelihood.notes;
  result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
  return result;
}

DensityFunction posterior_density(const FitPeaks& peaks, std::size_t variables) {
  return [&peaks, variables](const Points& points, std::span<double> log_density) {
    std::vector<double> values(variables);
    for (std::size_t chain = 0; chain < points.count; ++chain) {
      for (std::size_t k = 0; k < variables; ++k) {
        values[k] = points(k, chain);
      }
      log_density[chain] = peaks.log_posterior(values);
    }
  };
}

class FitJob final : public Job {
 public:
  FitJob(const FitStudy& study, kernels::SweepPoint point)
      : model_(study.model), peaks_(model_), chains_(make_chains(study, point)) {}

  std::uint64_t size() const override { return chains_->size(); }
  bool runs_on_gpu() const override { return false; }
  std::string method() const override { return chains_->method(); }
  int version() const override { return 2; }
  bool pools_versions() const override { return false; }
  std::unique_ptr<Tally> make_tally() const override { return chains_->make_tally(); }
  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return chains_->make_worker(device);
  }

  SamplerResult sampled(const Tally& tally) const {
    return std::get<SamplerResult>(chains_->finish(tally));
  }

  Result finish(const Tally& tally) const override {
    SamplerResult result = sampled(tally);
    result.verdict = skipped_verdict();
    if (with_reference) {
      check_against(result, [&] { return peaks_.posterior_moments(); });
    }
    return with_maximum(std::move(result), peaks_);
  }

 private:
  std::unique_ptr<Job> make_chains(const FitStudy& study, kernels::SweepPoint point) const {
    MetropolisStudy chains{{.variables = model_.variables,
                            .log_density = posterior_density(peaks_, model_.variables.size()),
                            .proposal = fit_proposal(peaks_),
                            .parameters = study.model.model.parameters},
                           study.sampling};
    auto* start = std::get_if<StartingPoint>(&chains.sampling.initial);
    if (start == nullptr) {
      throw InputError("a fit cannot start from its own posterior", "initial",
                       "leave initial out, and the chains start from the priors");
    }
    for (const Prior& prior : model_.priors) {
      chains.model.bounds[prior.name()] = prior.bounds();
      start->try_emplace(prior.name(), prior.law());
    }
    SamplerModel model(chains.model);
    model.ease_start = [this](std::span<double> values) { peaks_.ease(values); };
    return make_job(std::move(model), chains.sampling, point);
  }

  FitModel model_;
  FitPeaks peaks_;
  std::unique_ptr<Job> chains_;
};

}  // namespace

std::unique_ptr<Job> make_job(const FitStudy& study, kernels::SweepPoint point) {
  return std::make_unique<FitJob>(study, point);
}

FitResult solve_study(const FitStudy& study) {
  const FitModel model(study.model);
  const FitPeaks peaks(model);
  SamplerResult result;
  result.variables = model.variables;
  try {
    result.exact = peaks.posterior_moments();
  } catch (const RunError& error) {
    result.notes.push_back("The posterior's moments are not computed: " + error.message() + ".");
  }
  return with_maximum(std::move(result), peaks);
}

Posterior simulate(const Fit& fit, const Sampling& sampling, const Options& options) {
  const FitJob job({fit, sampling}, {});
  return *job.sampled(*sample_job(job, options).tally).empirical;
}

}  // namespace tallywalk
