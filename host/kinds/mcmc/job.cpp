#include "host/kinds/mcmc/job.hpp"

#include "host/base/cancellation.hpp"
#include "host/kinds/mcmc/reference/normal_scan.hpp"
#include "host/kinds/mcmc/reference/quadrature.hpp"
#include "host/kinds/mcmc/sampling/posterior.hpp"
#include "host/kinds/mcmc/sampling/setup.hpp"
#include "host/schedule/scheduler.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

TargetMoments solve_model(const SamplerModel& model) {
  return model.has_density() ? integrate_density(model) : solve_normal_scan(model);
}

SamplerResult reference_alone(const SamplerModel& model) {
  SamplerResult result;
  result.variables = model.scope.variables;
  result.notes = model.notes;
  result.exact = solve_model(model);
  return result;
}

class SamplerJob final : public Job {
 public:
  SamplerJob(SamplerModel model, const Sampling& sampling, kernels::SweepPoint point)
      : setup_(std::move(model), sampling, point) {}

  std::uint64_t size() const override { return setup_.schedule.chains; }
  bool runs_on_gpu() const override { return setup_.runs_on_gpu(); }
  double compile_seconds() const override { return setup_.compile_seconds(); }
  double gpu_threads_each() const override { return setup_.gpu_threads_each(); }
  double estimated_core_seconds() const override { return setup_.estimated_core_seconds(); }
  int version() const override { return 2; }
  bool pools_versions() const override { return false; }

  std::string method() const override { return setup_.move->method(); }

  std::unique_ptr<Tally> make_tally() const override {
    return std::make_unique<SamplerTally>(SamplerCounts(setup_.model, setup_.schedule));
  }

  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return setup_.make_worker(device);
  }

  Posterior posterior(const Tally& tally) const {
    const SamplerCounts& counts = SamplerTally::counts_in(tally);
    const Schedule run = setup_.schedule.with_lengths(counts.pilot().warmup, counts.pilot().steps);
    const bool own_moves = setup_.move->is_own() && !counts.pilot().is_from_first_version;
    Posterior result = summarize_chains(setup_.model, run, counts, own_moves);
    if (const auto exact = setup_.model.has_density()
                               ? std::nullopt
                               : normal_scan_convergence(setup_.model, run)) {
      result.convergence = *exact;
    } else if (!own_moves && !run.has_random_start &&
               result.convergence.status == Convergence::Status::plausible) {
      result.notes.emplace_back(
          "All chains share one start, so a peak that none of them finds cannot be seen; initial "
          "can draw starts from a distribution.");
    }
    return result;
  }

  Posterior sample(const Options& options) const {
    return posterior(*sample_job(*this, options).tally);
  }

  Result finish(const Tally& tally) const override {
    SamplerResult result;
    const Posterior& sample = result.empirical.emplace(posterior(tally));
    result.variables = sample.variables;
    result.indexed = setup_.model.indexed;
    result.notes = setup_.model.notes;
    result.notes.insert(result.notes.end(), sample.notes.begin(), sample.notes.end());
    result.is_unreliable =
        setup_.move->is_own() && sample.convergence.status == Convergence::Status::failed;
    result.verdict = skipped_verdict();
    if (with_reference) {
      check_against(result, [&] { return solve_model(setup_.model); });
    }
    return result;
  }

 private:
  SamplerSetup setup_;
};

}  // namespace

void check_against(SamplerResult& result, const std::function<TargetMoments()>& reference) {
  try {
    result.exact = reference();
    result.verdict = compare(*result.empirical, *result.exact);
  } catch (const RunError& error) {
    result.verdict = Verdict{.reason = error.message()};
  }
  if (result.verdict->status == Verdict::Status::disagrees) {
    result.verdict->reason +=
        "; chains are compared with their target, so too short a warm-up also disagrees";
  }
}

std::unique_ptr<Job> make_job(SamplerModel model, const Sampling& sampling,
                              kernels::SweepPoint point) {
  return std::make_unique<SamplerJob>(std::move(model), sampling, point);
}

std::unique_ptr<Job> make_job(const MetropolisStudy& study, kernels::SweepPoint point) {
  return make_job(SamplerModel(study.model), study.sampling, point);
}

std::unique_ptr<Job> make_job(const GibbsStudy& study, kernels::SweepPoint point) {
  return make_job(SamplerModel(study.model), study.sampling, point);
}

SamplerResult solve_study(const MetropolisStudy& study) {
  return reference_alone(SamplerModel(study.model));
}

SamplerResult solve_study(const GibbsStudy& study) {
  return reference_alone(SamplerModel(study.model));
}

Posterior simulate(const Metropolis& model, const Sampling& sampling, const Options& options) {
  const FloatingPointScope scope;
  return SamplerJob(SamplerModel(model), sampling, {}).sample(options);
}

Posterior simulate(const Gibbs& model, const Sampling& sampling, const Options& options) {
  const FloatingPointScope scope;
  return SamplerJob(SamplerModel(model), sampling, {}).sample(options);
}

TargetMoments solve(const Metropolis& model) {
  const FloatingPointScope scope;
  return solve_model(SamplerModel(model));
}

TargetMoments solve(const Gibbs& model) {
  const FloatingPointScope scope;
  return solve_model(SamplerModel(model));
}

}  // namespace tallywalk
