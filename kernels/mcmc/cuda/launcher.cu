#include <deque>

#include "kernels/cuda/compiled_kernel.cuh"
#include "kernels/mcmc/cuda/launcher.hpp"
#include "kernels/mcmc/step/one_lane.hpp"

namespace tallywalk::kernels {
namespace {

using namespace one_lane;

constexpr u32 threads = gpu_segment_threads;
static_assert(threads % chain_groups == 0);
/// Each thread of `finish_chains` adds up this many chains before it touches the tally.
constexpr u32 chains_a_finisher = 64;
/// A batch of short steps needs this many chains for its last wave of blocks to matter little.
constexpr u64 largest_batch = 4 * most_gpu_chains;
constexpr u64 most_bytes = u64{2} << 30;
constexpr u64 most_window_bytes = u64{64} << 20;
constexpr u32 longest_segment = 1024;
/// The host waits for the device once in this many segments.
constexpr u32 segments_in_flight = 16;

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
    start_chain(segment, own_lane());
  }
}

// In the other kernels, blockIdx.y is the column.
__global__ void sum_details(Segment segment) {
  if (own_lane() < segment.detailed_chains) {
    add_details<OneLane>(segment, own_lane(), blockIdx.y);
  }
}

__global__ void finish_detailed_chains(Segment segment) {
  const auto put = [&](u64 word, double term) {
    add_exactly(segment.tally + word, term, AtomicAdd());
  };
  if (own_lane() < segment.detailed_chains) {
    finish_details(segment, own_lane(), blockIdx.y, put);
  }
}

/// A thread adds up term number blockIdx.z of some chains of one group, which all have one word.
__global__ void finish_chains(Segment segment) {
  u64 sum[exact_sum_words] = {};
  u64 first_word = 0;
  for (u32 lane = own_lane(); lane < segment.chains; lane += gridDim.x * blockDim.x) {
    u32 number = 0;
    const auto put = [&](u64 word, double term) {
      if (number++ == blockIdx.z) {
        first_word = word;
        add_exactly(sum, term, [](u64* digit, u64 amount) { *digit += amount; });
      }
    };
    finish_chain(segment, lane, blockIdx.y, put);
  }
  for (int word = 0; word < exact_sum_words; ++word) {
    AtomicAdd()(segment.tally + first_word + word, sum[word]);
  }
}

u32 blocks_for(u64 work) {
  return static_cast<u32>((work + threads - 1) / threads);
}

class GpuMcmcLauncher final : public McmcLauncher {
 public:
  GpuMcmcLauncher(const SamplerPlan& plan, const GpuSteps& steps, u64 chains, int device)
      : plan_(plan), steps_(steps), stream_(device) {
    if (!steps.kernel) {
      compiled_.emplace(steps.source, "advance");
    }
    const TableMapping upload = [&](std::span<const std::byte> table) -> const void* {
      tables_.emplace_back(stream_).upload(table);
      return tables_.back().data();
    };
    segment_ = plan.segment(upload);
    segment_.data = static_cast<const double*>(upload(std::as_bytes(std::span(steps.data))));
    const TallyColumns columns = segment_.columns;
    tally_.resize(TallyWords{columns}.size());
    tally_.zero();
    segment_.tally = tally_.data();
    stopped_.resize(1);
    // The first batch may consist of detailed chains alone.
    const u64 rows = plan.state_rows() + SumRows{columns}.size() + ProductRows{columns}.size();
    const u64 detail_rows = DetailRows{columns}.size() + 2 * lags * columns.size();
    const u64 values = std::min(most_bytes, stream_.free_bytes() / 4) / sizeof(double);
    const u64 detailed = std::max<u64>(plan.keep, least_detailed_chains);
    const u64 common_rows = rows - (columns.is_small() ? 0 : ProductRows{columns}.size());
    const u64 affordable = detailed * (rows + detail_rows) < values / 2
                               ? values / 2 / common_rows
                               : values / (rows + detail_rows);
    capacity_ = static_cast<u32>(std::clamp<u64>(affordable, 1, std::min(chains, largest_batch)));
  }

  u32 width() const override { return most_gpu_chains; }
  u32 capacity() const override { return capacity_; }

  u32 open(u32 first_chain, u32 chains) override {
    plan_.assign_batch(segment_, first_chain, chains);
    const TallyColumns columns = segment_.columns;
    segment_.stride = (chains + 31) / 32 * 32;
    segment_.detail_stride = (segment_.detailed_chains + 31) / 32 * 32;
    const u64 step_values = columns.size() * segment_.detail_stride;
    // The window holds a segment, and the lags before it.
    const auto segment_steps = static_cast<u32>(
        std::bit_floor(std::clamp<u64>(std::min(plan_.steps, most_window_bytes / sizeof(double) /
                                                                 2 / std::max<u64>(step_values, 1)),
                                       lags, longest_segment)));
    segment_.window_mask = 2 * segment_steps - 1;
    segment_.window = cleared(window_, 2 * segment_steps * step_values);
    segment_.state = cleared(state_, plan_.state_rows() * segment_.stride);
    segment_.sums = cleared(sums_, SumRows{columns}.size() * segment_.stride);
    segment_.products = cleared(products_, ProductRows{columns}.size() * segment_.product_stride());
    segment_.details = cleared(details_, DetailRows{columns}.size() * segment_.detail_stride);
    segment_.kept = cleared(kept_, segment_.kept_chains * segment_.kept_length * columns.reported);
    stopped_.zero();
    stream_.launch(start_chains, {blocks_for(chains), threads}, segment_);
    return segment_.detailed_chains > 0 ? segment_steps : longest_segment;
  }

  std::optional<ChainFault> advance(u64 first_step, u32 steps) override {
    segment_.first_step = first_step;
    segment_.steps = steps;
    const GpuSegment launch{segment_, stopped_.data()};
    if (compiled_) {
      compiled_->launch(blocks_for(u64{segment_.chains} * steps_.team), threads, stream_, launch);
    } else {
      stream_.launch_through([&](cudaStream_t stream) { steps_.kernel(&launch, stream); });
    }
    if (segment_.is_counted() && segment_.detailed_chains > 0) {
      stream_.launch(sum_details, {detail_grid(), threads}, segment_);
    }
    const bool is_last = first_step + steps == plan_.warmup + plan_.steps;
    if ((++segments_ % segments_in_flight == 0 || is_last) && stopped_.download(1)[0] != 0) {
      return first_fault(segment_, state_.download(state_.size()).data());
    }
    return std::nullopt;
  }

  std::vector<double> close() override {
    const dim3 grid(blocks_for((segment_.chains + chains_a_finisher - 1) / chains_a_finisher),
                    segment_.columns.reported, most_chain_terms);
    stream_.launch(finish_chains, {grid, threads}, segment_);
    if (segment_.detailed_chains > 0) {
      stream_.launch(finish_detailed_chains, {detail_grid(), threads}, segment_);
    }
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
    array.zero();
    return array.data();
  }

  dim3 detail_grid() const {
    return {blocks_for(segment_.detailed_chains), static_cast<u32>(segment_.columns.size())};
  }

  const SamplerPlan& plan_;
  const GpuSteps& steps_;
  GpuStream stream_;
  std::optional<CompiledKernel> compiled_;
  u32 capacity_ = 0;
  u32 segments_ = 0;
  Segment segment_ = {};
  std::deque<GpuArray<std::byte>> tables_;
  GpuArray<double> state_{stream_};
  GpuArray<double> window_{stream_};
  GpuArray<double> sums_{stream_};
  GpuArray<double> products_{stream_};
  GpuArray<double> details_{stream_};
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
