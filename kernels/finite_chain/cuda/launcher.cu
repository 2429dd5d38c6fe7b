#include <utility>

#include "host/base/cancellation.hpp"
#include "kernels/finite_chain/cuda/kernels.cuh"

namespace tallywalk::kernels {
namespace {

using namespace one_lane;

constexpr u32 most_shared_states = 8192;
/// Scores are under 2^40, so the sum of this many fits a word.
constexpr u32 most_chains = 1 << 23;
/// A launch takes milliseconds, and no block's counter overflows in it.
constexpr u64 launch_steps = (u64{1} << 32) - 1;
constexpr u64 longest_segment = 1 << 17;
/// A shorter segment does not repay emptying the registers.
constexpr u32 shortest_packed_segment = 64;

using WalkKernel = void (*)(ChainLaunch);

template <ChainStep Step, class Visits>
WalkKernel table_kernel(const ChainPlan& plan) {
  return plan.draw_bits == 16 ? walk_chains_kernel<Step, 16, Visits>
                              : walk_chains_kernel<Step, 32, Visits>;
}

template <class Visits>
WalkKernel walk_kernel(const ChainPlan& plan) {
  switch (plan.step) {
    case ChainStep::dense:
      return table_kernel<ChainStep::dense, Visits>(plan);
    case ChainStep::band:
      return table_kernel<ChainStep::band, Visits>(plan);
    case ChainStep::sparse:
      return table_kernel<ChainStep::sparse, Visits>(plan);
    default:
      return walk_chains_kernel<ChainStep::propose, 32, Visits>;
  }
}

WalkKernel counting_kernel(const ChainPlan& plan, u32 steps) {
  const bool packed = plan.step == ChainStep::dense && plan.states <= PackedVisits::most_states &&
                      plan.draw_bits == 16 && steps >= shortest_packed_segment;
  if (packed) {
    return walk_chains_kernel<ChainStep::dense, 16, PackedVisits>;
  }
  return plan.states <= most_shared_states && plan.scores == nullptr
             ? walk_kernel<SharedVisits>(plan)
             : walk_kernel<ScatteredVisits>(plan);
}

class GpuChains final : public ChainLauncher {
 public:
  GpuChains(int device, const ChainPlan& plan) : stream_(device), plan_(plan) {
    // The shared counters cover the states around the middle of the start.
    shared_size_ = std::min(plan.states, most_shared_states);
    const i32 middle =
        plan.start_states[std::lower_bound(plan.start.cuts, plan.start.cuts + plan.start.size - 1,
                                           u64{1} << 63) -
                          plan.start.cuts];
    shared_first_ = std::clamp<i32>(middle - shared_size_ / 2, 0, plan.states - shared_size_);
    upload_tables();
    for (GpuArray<Counter>* counts : {&visits_, &after_warmup_, &final_}) {
      counts->resize(plan.states);
      counts->zero();
    }
    if (plan.time_count > 0) {
      at_times_.resize(std::size_t{plan.time_count} * plan.states);
      at_times_.zero();
    }
    sums_.resize(chain_sums);
    blocks_ = stream_.resident_blocks(counting_kernel(plan, shortest_packed_segment), chain_threads,
                                      shared_bytes());
    capacity_ =
        std::clamp<u64>(stream_.free_bytes() / 8 / (sizeof(u32) + sizeof(u64)), 1, most_chains);
  }

  u32 capacity() const override { return capacity_; }
  u32 width() const override { return blocks_ * chain_threads; }

  void run(u64 first, u32 count) override {
    states_.resize(count);
    scores_.resize(count);
    sums_.zero();
    check_cancellation();
    batch_ = {first, count, states_.data(), scores_.data()};
    launch(start_chains_kernel, plan_, batch_);
    next_time_ = 0;
    count_if_time(0);
    walk(0, plan_.warmup, false);
    launch(count_states_kernel, batch_, counts_in(after_warmup_));
    walk(plan_.warmup, plan_.warmup + plan_.steps, true);
    launch(count_states_kernel, batch_, counts_in(final_));
    launch(add_scores_kernel, batch_, plan_.score_shift, sums_.data());
    const std::vector<Counter> sums = sums_.download(chain_sums);
    totals_.moves += sums[0];
    totals_.score_sum += sums[1];
    totals_.score_squares += sums[2] + (u128{sums[3]} << 32) + (u128{sums[4]} << 64);
  }

  ChainTotals take() override {
    ChainTotals totals = std::exchange(totals_, {});
    totals.visits = take_counts(visits_);
    totals.after_warmup = take_counts(after_warmup_);
    totals.final = take_counts(final_);
    if (plan_.time_count > 0) {
      totals.at_times = take_counts(at_times_);
    }
    return totals;
  }

 private:
  template <class T>
  static void move_to(GpuArray<T>& array, const T*& table, std::size_t size) {
    if (table != nullptr) {
      array.upload({table, size});
      table = array.data();
    }
  }

  void upload_tables() {
    AliasRows& table = plan_.table;
    move_to(cuts_, plan_.start.cuts, plan_.start.size - 1);
    move_to(start_states_, plan_.start_states, plan_.start.size);
    move_to(cells_, table.cells, table.cell_count);
    move_to(residual_cdf_, table.residual_cdf,
            table.cell_count / (plan_.step == ChainStep::sparse ? 2 : 1));
    move_to(rows_, table.rows, plan_.states);
    move_to(weights_, plan_.proposal.weights, plan_.states + 1);
    move_to(score_table_, plan_.scores, plan_.states);
  }

  std::size_t shared_bytes() const { return shared_size_ * sizeof(u32); }
  StateCounts counts_in(const GpuArray<Counter>& totals, std::size_t row = 0) const {
    return {totals.data() + row * plan_.states, shared_first_, shared_size_};
  }

  template <class... Arguments>
  void launch(void (*kernel)(Arguments...), Arguments... arguments) {
    const u32 blocks = std::min<u32>(blocks_, (batch_.count - 1) / chain_threads + 1);
    stream_.launch(kernel, {blocks, chain_threads, shared_bytes()}, arguments...);
  }

  void walk(u64 from, u64 to, bool counted) {
    while (from < to) {
      const u64 next_time = next_time_ < plan_.time_count ? plan_.times[next_time_] : to;
      const auto steps =
          static_cast<u32>(std::min({std::min(to, next_time) - from, launch_steps / batch_.count,
                                     longest_segment - from % longest_segment}));
      launch(counted ? counting_kernel(plan_, steps) : walk_kernel<UncountedVisits>(plan_),
             ChainLaunch{plan_, batch_, from, steps, counts_in(visits_), sums_.data()});
      from += steps;
      count_if_time(from);
      // Short launches, as between close times, are queued without a wait after each.
      queued_steps_ +=
          u64{std::max(steps, shortest_packed_segment)} * std::max(batch_.count, width());
      if (queued_steps_ >= launch_steps / 2) {
        queued_steps_ = 0;
        stream_.wait();
        check_cancellation();
      }
    }
  }

  void count_if_time(u64 step) {
    if (next_time_ < plan_.time_count && plan_.times[next_time_] == step) {
      launch(count_states_kernel, batch_, counts_in(at_times_, next_time_++));
    }
  }

  std::vector<u64> take_counts(GpuArray<Counter>& counts) const {
    std::vector<u64> by_state(counts.size());
    for (const auto [state, count] : take_counted_cells(stream_, counts)) {
      by_state[state] = count;
    }
    return by_state;
  }

  GpuStream stream_;
  /// This copy of the plan points to the tables on the device.
  ChainPlan plan_;
  u32 shared_first_ = 0;
  u32 shared_size_ = 0;
  int blocks_ = 1;
  u32 capacity_ = 1;
  ChainBatch batch_ = {};
  u32 next_time_ = 0;
  u64 queued_steps_ = 0;
  ChainTotals totals_;
  GpuArray<u64> cuts_{stream_};
  GpuArray<i32> start_states_{stream_};
  GpuArray<u32> cells_{stream_};
  GpuArray<u64> residual_cdf_{stream_};
  GpuArray<u32> rows_{stream_};
  GpuArray<FloatPair> weights_{stream_};
  GpuArray<u64> score_table_{stream_};
  GpuArray<u32> states_{stream_};
  GpuArray<u64> scores_{stream_};
  GpuArray<Counter> visits_{stream_};
  GpuArray<Counter> after_warmup_{stream_};
  GpuArray<Counter> final_{stream_};
  GpuArray<Counter> at_times_{stream_};
  GpuArray<Counter> sums_{stream_};
};

}  // namespace

std::unique_ptr<ChainLauncher> make_gpu_chain_launcher(int device, const ChainPlan& plan) {
  return std::make_unique<GpuChains>(device, plan);
}

}  // namespace tallywalk::kernels
