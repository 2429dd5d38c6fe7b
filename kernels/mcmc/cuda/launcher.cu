#include "kernels/cuda/compiled_kernel.cuh"
#include "kernels/mcmc/cuda/launcher.hpp"
#include "kernels/mcmc/step/one_lane.hpp"

namespace tallywalk::kernels {
namespace {

using namespace one_lane;

constexpr u32 threads = gpu_segment_threads;
constexpr u32 segment_steps = 32;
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

__global__ void start_chains(Segment segment) {
  if (own_lane() < segment.chains) {
    start_chain<max_variables>(segment, own_lane());
  }
}

// In the other kernels, blockIdx.y is the variable.
__global__ void sum_moments(Segment segment, u64* tally) {
  __shared__ u32 counts[histogram_bins];
  for (u32 bin = threadIdx.x; bin < histogram_bins; bin += blockDim.x) {
    counts[bin] = 0;
  }
  __syncthreads();
  const auto count = [&](u32 /*t*/, Lane<u32> bin) { atomicAdd(&counts[bin.value], 1U); };
  for (u32 lane = own_lane(); lane < segment.chains; lane += gridDim.x * blockDim.x) {
    if (lane < segment.kept_chains) {
      keep_draws(segment, lane, blockIdx.y);
    }
    add_moments<OneLane>(segment, lane, blockIdx.y, count);
  }
  __syncthreads();
  u64* histogram = tally + TallyWords{segment.variables}.histogram(blockIdx.y);
  for (u32 bin = threadIdx.x; bin < histogram_bins; bin += blockDim.x) {
    AtomicAdd()(histogram + bin, counts[bin]);
  }
}

__global__ void sum_products(Segment segment) {
  if (own_lane() < segment.chains) {
    add_products<OneLane>(segment, own_lane(), blockIdx.y);
    if (segment.is_lagged()) {
      add_lags<OneLane>(segment, own_lane(), blockIdx.y);
    }
  }
}

__global__ void finish_chains(Segment segment, u64* tally) {
  if (own_lane() < segment.chains) {
    finish_chain(segment, own_lane(), blockIdx.y, tally, AtomicAdd());
  }
}

class GpuMcmcLauncher final : public McmcLauncher {
 public:
  GpuMcmcLauncher(const SamplerPlan& plan, const GpuSteps& steps, u64 chains, int device)
      : plan_(plan), steps_(steps), stream_(device) {
    if (!steps.kernel) {
      compiled_.emplace(steps.source, "advance");
    }
    starts_.upload(plan.starts);
    bounds_.upload(plan.bounds);
    scale_.upload(plan.step_scale);
    factor_.upload(plan.step_factor);
    standardisations_.upload(plan.standardisations);
    data_.upload(steps.data);
    tally_.resize(TallyWords{plan.variables}.size());
    tally_.zero();
    stopped_.resize(1);
    const u64 rows = StateRows{plan.variables}.size() + SumRows{plan.variables}.size(true) +
                     2 * segment_steps * plan.variables;
    const u64 affordable = std::min(most_bytes, stream_.free_bytes() / 4) / (rows * sizeof(double));
    capacity_ = static_cast<u32>(std::clamp<u64>(affordable, 1, std::min(chains, most_chains)));
  }

  u32 capacity() const override { return capacity_; }

  u32 open(u32 first_chain, u32 chains) override {
    segment_ = plan_.segment(first_chain, chains);
    segment_.stride = (chains + 31) / 32 * 32;
    segment_.starts = starts_.data();
    segment_.bounds = bounds_.data();
    segment_.step.scale = scale_.data();
    segment_.step.factor = factor_.data();
    segment_.standardisations = standardisations_.data();
    segment_.data = data_.data();
    segment_.window_mask = (segment_.is_lagged() ? 2 * segment_steps : segment_steps) - 1;
    const int variables = segment_.variables;
    segment_.state = cleared(state_, StateRows{variables}.size() * segment_.stride);
    segment_.window = cleared(window_, (segment_.window_mask + 1) * variables * segment_.stride);
    segment_.sums = cleared(sums_, SumRows{variables}.size(segment_.is_lagged()) * segment_.stride);
    segment_.kept = cleared(kept_, segment_.kept_chains * segment_.kept_length * variables);
    stopped_.zero();
    stream_.launch(start_chains, {blocks(threads), threads}, segment_);
    return segment_steps;
  }

  std::optional<ChainFault> advance(u64 first_step, u32 steps) override {
    segment_.first_step = first_step;
    segment_.steps = steps;
    const GpuSegment launch{segment_, stopped_.data()};
    if (compiled_) {
      compiled_->launch(blocks(threads), threads, stream_, launch);
    } else {
      stream_.launch_through([&](cudaStream_t stream) { steps_.kernel(&launch, stream); });
    }
    if (segment_.is_counted()) {
      const dim3 grid(std::min(blocks(moment_threads), most_moment_blocks), segment_.variables);
      stream_.launch(sum_moments, {grid, moment_threads}, segment_, tally_.data());
      stream_.launch(sum_products, {by_variable(), threads}, segment_);
    }
    const bool is_last = first_step + steps == plan_.warmup + plan_.steps;
    if ((++legs_ % legs_in_flight == 0 || is_last) && stopped_.download(1)[0] != 0) {
      return first_fault(segment_, state_.download(state_.size()).data());
    }
    return std::nullopt;
  }

  std::vector<double> close() override {
    stream_.launch(finish_chains, {by_variable(), threads}, segment_, tally_.data());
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

  u32 blocks(u32 size) const { return (segment_.chains + size - 1) / size; }
  dim3 by_variable() const { return {blocks(threads), static_cast<u32>(segment_.variables)}; }

  const SamplerPlan& plan_;
  const GpuSteps& steps_;
  GpuStream stream_;
  std::optional<CompiledKernel> compiled_;
  u32 capacity_ = 0;
  u32 legs_ = 0;
  Segment segment_ = {};
  GpuArray<double> starts_{stream_};
  GpuArray<double> bounds_{stream_};
  GpuArray<double> scale_{stream_};
  GpuArray<float> factor_{stream_};
  GpuArray<Standardisation> standardisations_{stream_};
  GpuArray<double> data_{stream_};
  GpuArray<double> state_{stream_};
  GpuArray<double> window_{stream_};
  GpuArray<double> sums_{stream_};
  GpuArray<double> kept_{stream_};
  GpuArray<u64> tally_{stream_};
  GpuArray<u32> stopped_{stream_};
};

}  // namespace

std::unique_ptr<McmcLauncher> make_gpu_mcmc_launcher(const SamplerPlan& plan, const GpuSteps& steps,
                                                     u64 chains, int device) {
  return std::make_unique<GpuMcmcLauncher>(plan, steps, chains, device);
}

}  // namespace tallywalk::kernels
