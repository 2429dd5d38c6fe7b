#include "host/kinds/mcmc/sampling/setup.hpp"

#include <algorithm>
#include <chrono>

#include "host/base/cancellation.hpp"
#include "host/kinds/mcmc/sampling/counts.hpp"
#include "host/kinds/mcmc/sampling/make_plan.hpp"
#include "host/kinds/mcmc/sampling/pilot.hpp"
#include "host/kinds/mcmc/sampling/starts.hpp"
#include "host/schedule/backend.hpp"
#include "kernels/cuda/compiler.hpp"
#include "kernels/cuda/devices.hpp"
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

  uint64_t width() const override { return width_; }

  void run(Range range) override {
    if (!launcher_) {
      plan_ = &setup_.piloted().plan;
      launcher_ = new_launcher();
    }
    for (uint64_t first = range.begin; first < range.end;) {
      const uint64_t limit = first < kernels::lagged_chains ? kernels::lagged_chains : range.end;
      const uint64_t end = std::min({range.end, limit, first + launcher_->capacity()});
      run_batch(static_cast<uint32_t>(first), static_cast<uint32_t>(end - first));
      first = end;
    }
    tally_->work += range.size() * (plan_->warmup + plan_->steps);
  }

  std::unique_ptr<Tally> take() override {
    if (launcher_) {
      tally_->counts.add(launcher_->take(), plan_->standardisations);
    }
    return std::exchange(tally_, empty_tally());
  }

 private:
  std::unique_ptr<SamplerTally> empty_tally() const {
    return std::make_unique<SamplerTally>(SamplerCounts(setup_.model.size(), setup_.schedule));
  }

  std::unique_ptr<kernels::McmcLauncher> new_launcher() const {
    return make_launcher<kernels::McmcLauncher>(
        device_, [&] { return std::make_unique<kernels::CpuMcmcLauncher>(*plan_); },
        [&] {
          return make_gpu_mcmc_launcher(*plan_, setup_.gpu_steps(), setup_.schedule.chains,
                                        device_.index);
        });
  }

  /// The most steps that a leg from `step` on may have.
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
        steps_between_checks(*plan_, std::min<uint64_t>(chains, kernels::block_points));
    uint64_t unheeded = 0;
    for (uint64_t step = 0; step < plan_->warmup + plan_->steps;) {
      const uint64_t steps = std::min(longest, room(step, window));
      if (const auto fault = launcher_->advance(step, static_cast<uint32_t>(steps))) {
        refuse(setup_.model, *fault);
      }
      step += steps;
      unheeded += steps;
      if (unheeded >= longest || device_.backend == Backend::cuda) {
        unheeded = 0;
        check_cancellation();
      }
    }
    tally_->counts.keep(first, launcher_->close());
  }

  const SamplerSetup& setup_;
  Device device_;
  uint64_t width_;
  std::unique_ptr<SamplerTally> tally_;
  const kernels::SamplerPlan* plan_ = nullptr;
  std::unique_ptr<kernels::McmcLauncher> launcher_;
};

}  // namespace

SamplerSetup::SamplerSetup(SamplerModel checked, const Sampling& sampling,
                           kernels::SweepPoint point)
    : model(std::move(checked)),
      schedule(sampling, model),
      plan_(lower_sampler(model, schedule, kernels::one_lane::stream_key(sampling.seed, point))) {
  plan_.starts = draw_starts(model, schedule, plan_);
}

const SamplerSetup::Piloted& SamplerSetup::piloted() const {
  std::unique_lock lock(mutex_, std::defer_lock);
  while (!lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20))) {
    check_cancellation();
  }
  if (!piloted_) {
    kernels::SamplerPlan plan = plan_;
    SquareMatrix step = run_pilot(model, plan);
    piloted_ = {std::move(plan), std::move(step)};
  }
  return *piloted_;
}

const kernels::GpuSteps& SamplerSetup::gpu_steps() const {
  const std::lock_guard lock(mutex_);
  if (!gpu_steps_) {
    const auto* compiled = plan_.proposal_function.propose.target<CompiledProposal>();
    kernels::GpuSteps steps{.kernel =
                                compiled != nullptr ? compiled->kernel : model.density_kernel};
    if (!steps.kernel) {
      steps.source = kernels::KernelSource(print_sampler(plan_, steps.data));
    }
    gpu_steps_ = std::move(steps);
  }
  return *gpu_steps_;
}

bool SamplerSetup::runs_on_gpu() const {
  if (plan_.proposal_function.propose) {
    return model.density_kernel && plan_.proposal_function.propose.target<CompiledProposal>();
  }
  if (model.density_kernel) {
    return plan_.statements.empty();
  }
  // NVRTC's library is slow to open, so that waits until there is a GPU.
  return !model.density_function &&
         (kernels::find_gpus().names.empty() || kernels::can_compile_kernels());
}

std::unique_ptr<Worker> SamplerSetup::make_worker(const Device& device) const {
  // Where a function or a sum over data outweighs the rest of a step, one chain keeps a thread
  // busy.
  const bool is_dear = plan_.density_function || !plan_.density.sums.empty() ||
                       std::ranges::any_of(plan_.arguments, [](const auto& line) {
                         return !line.program.sums.empty();
                       });
  const uint64_t cpu_width = is_dear && schedule.chains <= 1024 ? 1 : kernels::block_points;
  return std::make_unique<SamplerWorker>(
      *this, device, device.backend == Backend::cuda ? uint64_t{1} << 18 : cpu_width);
}

}  // namespace tallywalk
