#include "kernels/cuda/compiled_kernel.cuh"
#include "kernels/cuda/sampler.hpp"
#include "kernels/steps/one_lane.hpp"

namespace tallywalk::kernels {
namespace {

using namespace one_lane;

constexpr u32 threads = gpu_leg_threads;
constexpr u32 leg_steps = 32;
/// Each block clears and flushes a histogram of its own, so there should not be too many.
constexpr u32 moment_threads = 512;
constexpr u32 most_moment_blocks = 256;
constexpr u64 most_chains = 1 << 18;
constexpr u64 most_bytes = u64{2} << 30;
/// The host waits for the device once in this many legs.
constexpr u32 legs_in_flight = 16;

struct AtomicAdd {
  __device__ void operator()(u64* word, u64 amount) const {
    if (amount != 0) {
      atomicAdd(reinterpret_cast<unsigned long long*>(word), amount);
    }
  }
};

__device__ u32 own_lane() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void start_chains(Leg leg) {
  if (own_lane() < leg.chains) {
    start_chain<max_variables>(leg, own_lane());
  }
}

// In the other kernels, blockIdx.y is the variable.
__global__ void sum_moments(Leg leg, u64* tally) {
  __shared__ u32 counts[histogram_bins];
  for (u32 bin = threadIdx.x; bin < histogram_bins; bin += blockDim.x) {
    counts[bin] = 0;
  }
  __syncthreads();
  const auto count = [&](u32 /*t*/, Lane<u32> bin) { atomicAdd(&counts[bin.value], 1U); };
  for (u32 lane = own_lane(); lane < leg.chains; lane += gridDim.x * blockDim.x) {
    if (lane < leg.kept_chains) {
      keep_draws(leg, lane, blockIdx.y);
    }
    add_moments<OneLane>(leg, lane, blockIdx.y, count);
  }
  __syncthreads();
  u64* histogram = tally + TallyWords{leg.variables}.histogram(blockIdx.y);
  for (u32 bin = threadIdx.x; bin < histogram_bins; bin += blockDim.x) {
    AtomicAdd()(histogram + bin, counts[bin]);
  }
}

__global__ void sum_products(Leg leg) {
  if (own_lane() < leg.chains) {
    add_products<OneLane>(leg, own_lane(), blockIdx.y);
    if (leg.is_lagged()) {
      add_lags<OneLane>(leg, own_lane(), blockIdx.y);
    }
  }
}

__global__ void finish_chains(Leg leg, u64* tally) {
  if (own_lane() < leg.chains) {
    finish_chain(leg, own_lane(), blockIdx.y, tally, AtomicAdd());
  }
}

class GpuChainLauncher final : public ChainLauncher {
 public:
  GpuChainLauncher(const SamplerPlan& plan, const GpuSteps& steps, u64 chains, int device)
      : plan_(plan), steps_(steps), stream_(device) {
    if (!steps.kernel) {
      compiled_.emplace(steps.ptx, "advance");
    }
    starts_.upload(plan.starts);
    bounds_.upload(plan.bounds);
    scale_.upload(plan.step_scale);
    factor_.upload(plan.step_factor);
    frames_.upload(plan.frames);
    data_.upload(steps.data);
    tally_.resize(TallyWords{plan.variables}.size());
    tally_.zero();
    stopped_.resize(1);
    const u64 rows = StateRows{plan.variables}.size() + SumRows{plan.variables}.size(true) +
                     2 * leg_steps * plan.variables;
    const u64 affordable = std::min(most_bytes, stream_.free_bytes() / 4) / (rows * sizeof(double));
    capacity_ = static_cast<u32>(std::clamp<u64>(affordable, 1, std::min(chains, most_chains)));
  }

  u32 capacity() const override { return capacity_; }

  u32 open(u32 first_chain, u32 chains) override {
    leg_ = plan_.leg(first_chain, chains);
    leg_.stride = (chains + 31) / 32 * 32;
    leg_.starts = starts_.data();
    leg_.bounds = bounds_.data();
    leg_.step.scale = scale_.data();
    leg_.step.factor = factor_.data();
    leg_.frames = frames_.data();
    leg_.data = data_.data();
    leg_.window_mask = (leg_.is_lagged() ? 2 * leg_steps : leg_steps) - 1;
    const int variables = leg_.variables;
    leg_.state = cleared(state_, StateRows{variables}.size() * leg_.stride);
    leg_.window = cleared(window_, (leg_.window_mask + 1) * variables * leg_.stride);
    leg_.sums = cleared(sums_, SumRows{variables}.size(leg_.is_lagged()) * leg_.stride);
    leg_.kept = cleared(kept_, leg_.kept_chains * leg_.kept_length * variables);
    stopped_.zero();
    start_chains<<<blocks(threads), threads, 0, stream_.get()>>>(leg_);
    check(cudaGetLastError(), "starting chains");
    return leg_steps;
  }

  std::optional<ChainFault> advance(u64 first_step, u32 steps) override {
    leg_.first_step = first_step;
    leg_.steps = steps;
    const GpuLeg launch{leg_, stopped_.data()};
    if (compiled_) {
      compiled_->launch(blocks(threads), threads, stream_, launch);
    } else {
      steps_.kernel(&launch, stream_.get());
    }
    check(cudaGetLastError(), "advancing chains");
    if (leg_.is_counted()) {
      const dim3 grid(std::min(blocks(moment_threads), most_moment_blocks), leg_.variables);
      sum_moments<<<grid, moment_threads, 0, stream_.get()>>>(leg_, tally_.data());
      check(cudaGetLastError(), "summing draws");
      sum_products<<<by_variable(), threads, 0, stream_.get()>>>(leg_);
      check(cudaGetLastError(), "summing products of draws");
    }
    const bool is_last = first_step + steps == plan_.warmup + plan_.steps;
    if ((++legs_ % legs_in_flight == 0 || is_last) && stopped_.download(1)[0] != 0) {
      return first_fault(leg_, state_.download(state_.size()).data());
    }
    return std::nullopt;
  }

  std::vector<double> close() override {
    finish_chains<<<by_variable(), threads, 0, stream_.get()>>>(leg_, tally_.data());
    check(cudaGetLastError(), "finishing chains");
    return kept_.download(kept_.size());
  }

  std::vector<u64> take() override {
    std::vector<u64> words = tally_.download(tally_.size());
    tally_.zero();
    return words;
  }

 private:
  static double* cleared(GpuArray<double>& array, std::size_t size) {
    array.resize(size);
    if (size > 0) {
      array.zero();
    }
    return array.data();
  }

  u32 blocks(u32 size) const { return (leg_.chains + size - 1) / size; }
  dim3 by_variable() const { return {blocks(threads), static_cast<u32>(leg_.variables)}; }

  const SamplerPlan& plan_;
  const GpuSteps& steps_;
  GpuStream stream_;
  std::optional<CompiledKernel> compiled_;
  u32 capacity_ = 0;
  u32 legs_ = 0;
  Leg leg_ = {};
  GpuArray<double> starts_{stream_};
  GpuArray<double> bounds_{stream_};
  GpuArray<double> scale_{stream_};
  GpuArray<float> factor_{stream_};
  GpuArray<Frame> frames_{stream_};
  GpuArray<double> data_{stream_};
  GpuArray<double> state_{stream_};
  GpuArray<double> window_{stream_};
  GpuArray<double> sums_{stream_};
  GpuArray<double> kept_{stream_};
  GpuArray<u64> tally_{stream_};
  GpuArray<u32> stopped_{stream_};
};

}  // namespace

std::unique_ptr<ChainLauncher> make_gpu_chain_launcher(const SamplerPlan& plan,
                                                       const GpuSteps& steps, u64 chains,
                                                       int device) {
  return std::make_unique<GpuChainLauncher>(plan, steps, chains, device);
}

}  // namespace tallywalk::kernels
