#include "host/kinds/mcmc/job.hpp"

#include "host/base/cancellation.hpp"
#include "host/kinds/mcmc/reference/normal_scan.hpp"
#include "host/kinds/mcmc/reference/quadrature.hpp"
#include "host/kinds/mcmc/sampling/setup.hpp"
#include "host/kinds/mcmc/sampling/variable_sums.hpp"
#include "host/schedule/scheduler.hpp"

namespace tallywalk {
namespace {

TargetMoments solve_model(const SamplerModel& model) {
  return model.is_gibbs ? solve_normal_scan(model) : integrate_density(model);
}

SamplerResult reference_alone(const SamplerModel& model) {
  SamplerResult result;
  result.variables = model.scope.variables;
  result.exact = solve_model(model);
  return result;
}

class SamplerJob final : public Job {
 public:
  SamplerJob(SamplerModel model, const Sampling& sampling, kernels::SweepPoint point)
      : setup_(std::move(model), sampling, point) {}

  std::uint64_t size() const override { return setup_.schedule.chains; }
  bool runs_on_gpu() const override { return setup_.runs_on_gpu(); }
  int version() const override { return 1; }
  bool pools_versions() const override { return false; }

  std::string method() const override {
    const RealProposal& proposal = setup_.model.proposal;
    if (setup_.model.is_gibbs) {
      return "systematic-scan";
    }
    return std::holds_alternative<DrawStatements>(proposal) ||
                   std::holds_alternative<ProposalFunction>(proposal)
               ? "metropolis-hastings"
               : "random-walk";
  }

  std::unique_ptr<Tally> make_tally() const override {
    return std::make_unique<SamplerTally>(SamplerCounts(setup_.model.size(), setup_.schedule));
  }

  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return setup_.make_worker(device);
  }

  Posterior posterior(const Tally& tally) const {
    Posterior result =
        summarize_chains(setup_.model, setup_.schedule, SamplerTally::counts_in(tally));
    result.proposal_covariance = setup_.piloted().step;
    use_exact_convergence(result);
    return result;
  }

  Posterior sample(const Options& options) const {
    return posterior(*sample_job(*this, options).tally);
  }

  Result finish(const Tally& tally) const override {
    SamplerResult result;
    result.variables = setup_.model.scope.variables;
    result.notes = result.empirical.emplace(posterior(tally)).notes;
    result.verdict = skipped_verdict();
    if (with_reference) {
      check_against(result, [&] { return solve_model(setup_.model); });
    }
    return result;
  }

 private:
  void use_exact_convergence(Posterior& sample) const {
    const auto exact = setup_.model.is_gibbs
                           ? normal_scan_convergence(setup_.model, setup_.schedule)
                           : std::nullopt;
    if (exact) {
      sample.convergence = *exact;
    } else if (sample.convergence.status == Convergence::Status::plausible) {
      note_limits(setup_.schedule, sample);
    }
  }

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
  return SamplerJob(SamplerModel(model), sampling, {}).sample(options);
}

Posterior simulate(const Gibbs& model, const Sampling& sampling, const Options& options) {
  return SamplerJob(SamplerModel(model), sampling, {}).sample(options);
}

TargetMoments solve(const Metropolis& model) {
  return solve_model(SamplerModel(model));
}

TargetMoments solve(const Gibbs& model) {
  return solve_model(SamplerModel(model));
}

}  // namespace tallywalk
