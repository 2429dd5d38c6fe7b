#include "host/base/cancellation.hpp"
#include "kernels/cuda/compiled_kernel.cuh"
#include "kernels/reactions/cuda/summary.cuh"
#include "kernels/reactions/step/launch.hpp"

namespace tallywalk::kernels {
namespace {

class GpuReactionLauncher final : public ReactionLauncher {
 public:
  GpuReactionLauncher(int device, const CompiledNetwork& network, const KernelSource& source,
                      std::span<const double> data)
      : stream_(device), network_(network), kernel_(source, "reactions_kernel") {
    boundaries_.upload(network.boundaries);
    boundary_values_.upload(network.boundary_values);
    rate_table_.upload(network.rate_table);
    parameter_table_.upload(network.parameter_table);
    data_.upload(data);
    progress_.resize(1);
    const std::size_t bytes_each = network.cells() * sizeof(double) + thread_bytes();
    capacity_ = std::clamp<std::size_t>(stream_.free_bytes() / 2 / bytes_each, 1, 1 << 25);
    width_ = std::min<u32>(capacity_,
                           kernel_.resident_blocks(stream_, reaction_threads) * reaction_threads);
    // A launch lasts some hundredths of a second, whatever a step costs.
    double cost = network.shape.reactions + network.shape.species;
    for (const Program& program : network.programs) {
      cost += program.cost();
    }
    rounds_ = static_cast<u32>(blocks_between_checks / (1 + cost / 32)) + 1;
  }

  u32 width() const override { return width_; }
  u32 capacity() const override { return capacity_; }

  u64 run(u64 first, u32 count, ReactionSink& sink) override {
    const u32 blocks = (std::min(count, width_) + reaction_threads - 1) / reaction_threads;
    saved_.resize(thread_bytes() / sizeof(u64) * blocks * reaction_threads);
    values_.resize(network_.cells() * count);
    progress_.zero();
    ReactionLaunch launch = {plan_for(first), static_cast<u32>(first), count,          rounds_,
                             false,           saved_.data(),           values_.data(), data_.data(),
                             progress_.data()};
    ReactionProgress progress = {};
    for (; progress.finished < count; launch.resumes = true) {
      check_cancellation();
      kernel_.launch(blocks, reaction_threads, stream_, launch);
      progress = progress_.download(1).front();
      if (progress.error != ReactionError::none) {
        throw ReactionFailure{progress.error, (first >> 32 << 32) | progress.failed_number};
      }
    }
    summary_.reduce(values_.data(), network_.cells(), first, count, sink);
    return progress.events;
  }

 private:
  std::size_t thread_bytes() const {
    return saved_bytes(network_.shape.species + network_.shape.formula_rates,
                       network_.general ? network_.variables : 0);
  }

  ReactionPlan plan_for(u64 first) const {
    ReactionPlan plan = network_.plan_for(first);
    plan.boundaries = boundaries_.data();
    plan.boundary_values = boundary_values_.data();
    plan.rate_table = rate_table_.data();
    plan.parameter_table = parameter_table_.data();
    return plan;
  }

  GpuStream stream_;
  const CompiledNetwork& network_;
  CompiledKernel kernel_;
  u32 width_ = 0;
  u32 capacity_ = 0;
  u32 rounds_ = 0;
  GpuArray<TimeBoundary> boundaries_{stream_};
  GpuArray<double> boundary_values_{stream_};
  GpuArray<double> rate_table_{stream_};
  GpuArray<double> parameter_table_{stream_};
  GpuArray<double> data_{stream_};
  GpuArray<u64> saved_{stream_};
  GpuArray<double> values_{stream_};
  GpuArray<ReactionProgress> progress_{stream_};
  BatchSummary summary_{stream_};
};

}  // namespace

std::unique_ptr<ReactionLauncher> make_gpu_reaction_launcher(int device,
                                                             const CompiledNetwork& network,
                                                             const KernelSource& source,
                                                             std::span<const double> data) {
  return std::make_unique<GpuReactionLauncher>(device, network, source, data);
}

}  // namespace tallywalk::kernels
