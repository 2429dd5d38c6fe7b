#include "host/kinds/finite_chain/job.hpp"

#include "host/kinds/finite_chain/reference/analysis.hpp"
#include "host/kinds/finite_chain/reference/estimate_error.hpp"
#include "host/kinds/finite_chain/sampling/chain_tables.hpp"
#include "host/kinds/finite_chain/sampling/counts.hpp"
#include "host/schedule/backend.hpp"
#include "host/schedule/scheduler.hpp"
#include "kernels/finite_chain/step/one_lane.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

using ChainTally = TallyOf<ChainCounts>;

std::unique_ptr<kernels::ChainLauncher> new_launcher(const Device& device,
                                                     const kernels::ChainPlan& plan) {
  return make_launcher<kernels::ChainLauncher>(
      device, [&] { return kernels::make_cpu_chain_launcher(plan); },
      [&] { return kernels::make_gpu_chain_launcher(device.index, plan); });
}

class ChainWorker final : public Worker {
 public:
  ChainWorker(const Device& device, const kernels::ChainPlan& plan)
      : launcher_(new_launcher(device, plan)), steps_(plan.warmup + plan.steps) {}

  std::uint64_t width() const override { return launcher_->width(); }

  void run(Range range) override {
    kernels::for_each_batch(
        range.begin, range.end, launcher_->capacity(),
        [&](std::uint64_t first, std::uint32_t count) { launcher_->run(first, count); });
    work_ += range.size() * steps_;
  }

  std::unique_ptr<Tally> take() override {
    auto tally = std::make_unique<ChainTally>(ChainCounts(launcher_->take()));
    tally->work = std::exchange(work_, 0);
    return tally;
  }

 private:
  std::unique_ptr<kernels::ChainLauncher> launcher_;
  std::uint64_t steps_;
  std::uint64_t work_ = 0;
};

/// Returns the parts of a result that need neither the samples nor the reference.
FiniteChainResult described(const ChainModel& model, const ChainEnsemble& ensemble) {
  FiniteChainResult result{.states = model.states,
                           .times = ensemble.times,
                           .stop_states = model.stop_states,
                           .estimate = model.estimate};
  result.notes = model.notes;
  return result;
}

FiniteChainResult reference(const std::shared_ptr<const ChainModel>& model,
                            const ChainEnsemble& ensemble) {
  FiniteChainResult result = described(*model, ensemble);
  result.exact = analyse(model, ensemble);
  result.notes = result.exact.notes;
  if (model->estimate) {
    result.notes.push_back(estimate_error_note(*model, ensemble, result.exact));
  }
  result.convergence = result.exact.convergence;
  return result;
}

class FiniteChainJob final : public Job {
 public:
  FiniteChainJob(const FiniteChain& chain, const ChainEnsemble& ensemble, kernels::SweepPoint point)
      : ensemble_(validated_for_sampling(ensemble)),
        model_(prepare_chain(chain, ensemble_)),
        tables_(*model_, ensemble_, kernels::one_lane::stream_key(ensemble.seed, point)) {}

  std::uint64_t size() const override { return ensemble_.chains; }
  int version() const override { return 2; }
  bool same_on_all_hardware() const override { return true; }
  std::string method() const override {
    return tables_.plan().step == kernels::ChainStep::propose ? "propose" : "table";
  }
  std::unique_ptr<Tally> make_tally() const override {
    return std::make_unique<ChainTally>(ChainCounts(model_->size(), ensemble_.times.size()));
  }
  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return std::make_unique<ChainWorker>(device, tables_.plan());
  }

  FiniteChainSample sample(const Tally& tally) const {
    return ChainTally::counts_in(tally).sample(*model_, ensemble_, tables_.theta_per_score());
  }

  Result finish(const Tally& tally) const override {
    FiniteChainResult result =
        with_reference ? reference(model_, ensemble_) : described(*model_, ensemble_);
    result.empirical = sample(tally);
    if (!with_reference) {
      result.verdict = skipped_verdict();
      return result;
    }
    result.verdict = compare(*result.empirical, result.exact);
    result.convergence = assess_convergence(*result.empirical, result.exact);
    return result;
  }

 private:
  ChainEnsemble ensemble_;
  std::shared_ptr<const ChainModel> model_;
  ChainTables tables_;
};

}  // namespace

std::unique_ptr<Job> make_job(const FiniteChainStudy& study, kernels::SweepPoint point) {
  return std::make_unique<FiniteChainJob>(study.model, study.ensemble, point);
}

FiniteChainResult solve_study(const FiniteChainStudy& study) {
  return reference(prepare_chain(study.model, study.ensemble), validated(study.ensemble));
}

FiniteChainSample simulate(const FiniteChain& model, const ChainEnsemble& ensemble,
                           const Options& options) {
  const FloatingPointScope scope;
  const FiniteChainJob job(model, ensemble, {});
  return job.sample(*sample_job(job, options).tally);
}

}  // namespace tallywalk
