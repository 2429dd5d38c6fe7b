#include <cmath>

#include "host/base/cancellation.hpp"
#include "kernels/cuda/compiled_kernel.cuh"
#include "kernels/random/one_lane.hpp"
#include "kernels/reactions/cuda/summary.cuh"
#include "kernels/reactions/step/launch.hpp"

namespace tallywalk::kernels {
namespace {

class GpuReactionLauncher final : public ReactionLauncher {
 public:
  GpuReactionLauncher(int device, const CompiledNetwork& network, const PrintedNetwork& printed)
      : stream_(device),
        network_(network),
        kernel_(KernelSource(printed.text), "reactions_kernel") {
    upload_tables(printed);
    progress_.resize(1);
    launch_.progress = progress_.data();
    const std::size_t bytes_each = network.cells() * sizeof(double) + 2 * thread_bytes();
    capacity_ = std::clamp<std::size_t>(stream_.free_bytes() / 2 / bytes_each, 1, 1 << 25);
    threads_ = std::min<u32>(capacity_,
                             kernel_.resident_blocks(stream_, reaction_threads) * reaction_threads);
    // On a full H100 a launch should last a few milliseconds, whatever a step costs.
    double cost = network.shape.reactions + network.shape.species;
    for (const Stage stage : {Stage::rates, Stage::thinning, Stage::watch}) {
      cost += network.programs[static_cast<int>(stage)].cost();
    }
    launch_.rounds = static_cast<u32>(3072 / (1 + cost / 32)) + 16;
  }

  /// A batch ends on its longest trajectories, so each thread should get several, unless that would
  /// make the batch last for seconds.
  u32 width() const override {
    return std::min(capacity_,
                    threads_ * static_cast<u32>(std::clamp(4e5 / events_each_, 1.0, 4.0)));
  }
  u32 capacity() const override { return capacity_; }

  u64 run(u64 first, u32 count, ReactionSink& sink) override {
    const std::size_t saved_words =
        thread_bytes() / sizeof(u64) * blocks_for(count) * reaction_threads;
    saved_.resize(2 * saved_words);
    values_.resize(network_.cells() * count);
    progress_.zero();
    launch_.plan.number_high = static_cast<u32>(first >> 32);
    launch_.first = static_cast<u32>(first);
    launch_.count = count;
    launch_.values = values_.data();
    launch_.earlier_saves = 0;
    ReactionProgress progress = {};
    u64 steps = 0;
    for (int side = 0; progress.finished < count; side = 1 - side) {
      check_cancellation();
      launch_.resumed = progress.saves - std::exchange(launch_.earlier_saves, progress.saves);
      launch_.resumed_from = saved_.data() + (1 - side) * saved_words;
      launch_.saved = saved_.data() + side * saved_words;
      kernel_.launch(blocks_for(count - progress.finished), reaction_threads, stream_, launch_,
                     one_lane::RoundKeys(launch_.plan.key));
      progress = progress_.download(1).front();
      if (progress.error != ReactionError::none) {
        throw ReactionFailure{progress.error, (first >> 32 << 32) | progress.failed_number};
      }
      steps += 2 * launch_.rounds;
      if (steps > launch_.plan.max_events / 128 && side == 0 && progress.finished < count &&
          !std::exchange(has_tried_one_, true)) {
        // A saved trajectory begins with its number.
        try_alone(network_, (first >> 32 << 32) | static_cast<u32>(saved_.download(1).front()));
      }
    }
    summary_.reduce(values_.data(), network_.cells(), first, count, sink);
    events_each_ = 1 + static_cast<double>(progress.events) / count;
    return progress.events;
  }

 private:
  u32 blocks_for(u32 trajectories) const {
    return (std::min(trajectories, threads_) + reaction_threads - 1) / reaction_threads;
  }

  std::size_t thread_bytes() const {
    return saved_bytes(network_.shape.species + network_.shape.formula_rates,
                       network_.general ? network_.variables : 0);
  }

  /// Sends all the tables in one copy, and points the launch at them.
  void upload_tables(const PrintedNetwork& printed) {
    ReactionPlan& plan = launch_.plan = network_.settings;
    const auto for_each_table = [&](auto visit) {
      visit(plan.tables.rate_constants, network_.rate_constants);
      visit(plan.tables.initial, network_.initial);
      visit(plan.tables.changes, network_.changes);
      visit(plan.tables.change_table, network_.change_table);
      visit(plan.boundaries, network_.boundaries);
      visit(plan.boundary_values, network_.boundary_values);
      visit(plan.rate_table, network_.rate_table);
      visit(plan.parameter_table, network_.parameter_table);
      visit(launch_.data.tables, printed.tables);
    };
    constexpr std::size_t alignment = 128;
    std::vector<std::byte> bytes;
    std::vector<std::size_t> offsets;
    for_each_table([&](auto& /*pointer*/, const auto& table) {
      bytes.resize(offsets.emplace_back((bytes.size() + alignment - 1) / alignment * alignment));
      const auto more = std::as_bytes(std::span(table));
      bytes.insert(bytes.end(), more.begin(), more.end());
    });
    tables_.upload(bytes);
    auto offset = offsets.begin();
    for_each_table([&](auto& pointer, const auto& /*table*/) {
      pointer = reinterpret_cast<std::decay_t<decltype(pointer)>>(tables_.data() + *offset++);
    });
    std::ranges::copy(printed.numbers, launch_.data.numbers);
    std::copy_n(network_.rate_constants.begin(),
                std::min(network_.shape.reactions, most_unrolled_entries), launch_.rate_constants);
  }

  GpuStream stream_;
  const CompiledNetwork& network_;
  CompiledKernel kernel_;
  ReactionLaunch launch_ = {};
  u32 threads_ = 0;
  u32 capacity_ = 0;
  /// The mean length of the last batch's trajectories.
  double events_each_ = HUGE_VAL;
  bool has_tried_one_ = false;
  GpuArray<std::byte> tables_{stream_};
  GpuArray<u64> saved_{stream_};
  GpuArray<double> values_{stream_};
  GpuArray<ReactionProgress> progress_{stream_};
  BatchSummary summary_{stream_};
};

}  // namespace

std::unique_ptr<ReactionLauncher> make_gpu_reaction_launcher(int device,
                                                             const CompiledNetwork& network,
                                                             const PrintedNetwork& printed) {
  return std::make_unique<GpuReactionLauncher>(device, network, printed);
}

}  // namespace tallywalk::kernels
