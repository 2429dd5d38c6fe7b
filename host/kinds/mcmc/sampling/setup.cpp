#include "host/kinds/mcmc/sampling/setup.hpp"

#include <algorithm>

#include "host/base/cancellation.hpp"
#include "host/kinds/mcmc/sampling/counts.hpp"
#include "host/kinds/mcmc/sampling/kernel_source.hpp"
#include "host/kinds/mcmc/sampling/make_plan.hpp"
#include "host/kinds/mcmc/sampling/starts.hpp"
#include "host/schedule/backend.hpp"
#include "kernels/mcmc/cpu/launcher.hpp"
#include "kernels/mcmc/step/one_lane.hpp"
#include "tallywalk/compiled_proposal.hpp"

namespace tallywalk {
namespace {

using std::uint32_t;
using std::uint64_t;

class SamplerWorker final : public Worker {
 public:
  SamplerWorker(const SamplerSetup& setup, Device device, uint64_t width)
      : setup_(setup), device_(std::move(device)), width_(width), tally_(empty_tally()) {}

  uint64_t width() const override { return launcher_ ? launcher_->width() : width_; }

  void run(Range range) override {
    if (!launcher_) {
      plan_ = &setup_.piloted().plan;
      launcher_ = new_launcher();
    }
    kernels::for_each_batch(
        range.begin, range.end, launcher_->capacity(),
        [&](uint64_t first, uint32_t chains) { run_batch(static_cast<uint32_t>(first), chains); });
    tally_->work += range.size() * (plan_->warmup + plan_->steps);
  }

  std::unique_ptr<Tally> take() override {
    if (launcher_) {
      tally_->counts.add(launcher_->take(), setup_.piloted().report);
    }
    return std::exchange(tally_, empty_tally());
  }

 private:
  std::unique_ptr<SamplerTally> empty_tally() const {
    return std::make_unique<SamplerTally>(SamplerCounts(setup_.model, setup_.schedule));
  }

  std::unique_ptr<kernels::McmcLauncher> new_launcher() const {
    return make_launcher<kernels::McmcLauncher>(
        device_, [&] { return std::make_unique<kernels::CpuMcmcLauncher>(*plan_); },
        [&] {
          return make_gpu_mcmc_launcher(*plan_, setup_.gpu_steps(), setup_.schedule.chains,
                                        device_.index);
        });
  }

  /// The most steps that a segment from `step` on may have.
  uint64_t room(uint64_t step, uint64_t window) const {
    if (step < plan_->warmup) {
      return plan_->warmup - step;
    }
    const uint64_t counted = step - plan_->warmup;
    const uint64_t half = plan_->steps / 2;
    return std::min((counted < half ? half : plan_->steps) - counted, window - counted % window);
  }

  void run_batch(uint32_t first, uint32_t chains) {
    const uint64_t window = launcher_->open(first, chains);
    const uint64_t longest =
        plan_->steps_between_checks(std::min<uint64_t>(chains, kernels::block_points));
    uint64_t unchecked = 0;
    for (uint64_t step = 0; step < plan_->warmup + plan_->steps;) {
      const uint64_t steps = std::min(longest, room(step, window));
      if (const auto fault = launcher_->advance(step, static_cast<uint32_t>(steps))) {
        refuse(setup_.model, *fault);
      }
      step += steps;
      unchecked += steps;
      if (unchecked >= longest || device_.backend == Backend::cuda) {
        unchecked = 0;
        check_cancellation();
      }
    }
    const uint64_t kept_length = (plan_->steps + plan_->thin - 1) / plan_->thin;
    tally_->counts.keep(first, launcher_->close(), kept_length * setup_.model.reported_size());
  }

  const SamplerSetup& setup_;
  Device device_;
  /// The width until there is a launcher.
  uint64_t width_;
  std::unique_ptr<SamplerTally> tally_;
  const kernels::SamplerPlan* plan_ = nullptr;
  std::unique_ptr<kernels::McmcLauncher> launcher_;
};

const CompiledProposal* compiled_proposal(const SamplerModel& model) {
  const auto* function = std::get_if<ProposalFunction>(&model.proposal);
  return function != nullptr ? function->propose.target<CompiledProposal>() : nullptr;
}

}  // namespace

SamplerSetup::SamplerSetup(SamplerModel checked, const Sampling& sampling,
                           kernels::SweepPoint point)
    : model(std::move(checked)),
      schedule(sampling, model),
      move(choose_move(model)),
      plan_(move->lower()) {
  plan_.key = kernels::one_lane::stream_key(sampling.seed, point);
  if (schedule.at_equilibrium) {
    plan_.scatter = lower_step(*factored(model.covariance));
  }
  if (!model.particles) {
    plan_.starts = draw_starts(model, schedule, plan_);
  }
}

const SamplerSetup::Piloted& SamplerSetup::piloted() const {
  waiting_.run_once([&] {
    kernels::SamplerPlan plan = plan_;
    auto report =
        std::make_shared<const PilotReport>(move->tune({model, schedule, waiting_}, plan));
    piloted_ = {std::move(plan), std::move(report)};
  });
  return *piloted_;
}

const kernels::GpuSteps& SamplerSetup::gpu_steps() const {
  const kernels::SamplerPlan& plan = piloted().plan;
  const std::lock_guard lock(gpu_mutex_);
  if (!gpu_steps_) {
    const CompiledProposal* compiled = compiled_proposal(model);
    const DensityKernel& kernel = compiled != nullptr ? compiled->kernel : model.density_kernel;
    gpu_steps_ =
        kernel ? kernels::GpuSteps{.kernel = kernel} : print_sampler(plan, schedule.chains);
  }
  return *gpu_steps_;
}

bool SamplerSetup::runs_on_gpu() const {
  if (std::holds_alternative<ProposalFunction>(model.proposal)) {
    return model.density_kernel && compiled_proposal(model) != nullptr;
  }
  if (model.density_kernel) {
    return model.statements.empty();
  }
  return !model.density_function;
}

/// Loops over a few variables are unrolled, which takes NVRTC a time that grows as their square.
double SamplerSetup::compile_seconds() const {
  const auto variables = static_cast<double>(plan_.variables);
  const double growth = plan_.variables <= kernels::most_unrolled_variables
                            ? 1.2e-3 * variables * variables
                            : 4e-3 * variables;
  return model.density_kernel ? 0 : short_compile_seconds + growth;
}

double SamplerSetup::gpu_threads_each() const {
  // A CPU calls a compiled function for one chain at a time, and so gains nothing from its lanes.
  constexpr double unused_lanes = 8;
  return model.density_kernel ? unused_lanes : threads_per_chain(plan_, schedule.chains);
}

double SamplerSetup::estimated_core_seconds() const {
  constexpr double seconds_an_instruction = 0.1e-9;
  constexpr double function_seconds_a_variable = 20e-9;
  const kernels::SamplerPlan& plan = piloted().plan;
  const double step = model.density_kernel ? function_seconds_a_variable * plan.variables
                                           : seconds_an_instruction * plan.cost();
  return step * static_cast<double>(schedule.chains) *
         static_cast<double>(plan.warmup + plan.steps);
}

std::unique_ptr<Worker> SamplerSetup::make_worker(const Device& device) const {
  return std::make_unique<SamplerWorker>(*this, device,
                                         device.backend == Backend::cuda
                                             ? kernels::most_gpu_chains
                                             : kernels::CpuMcmcLauncher::width_for(plan_));
}

}  // namespace tallywalk
