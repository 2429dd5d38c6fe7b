// Thinning on a CPU thread. Each pass takes every unfinished trajectory of the batch one candidate
// on, so the vectors are independent, and the few squeeze misses of a pass fill whole vectors.
// clang-format off
#include "kernels/lanes/instruction_order.hpp"
// clang-format on

#include <bit>
#include <numeric>
#include <utility>

#include "kernels/birth_death/cpu/thinning_columns.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/birth_death/cpu/thinning.cpp"
#include <hwy/foreach_target.h>

#include "kernels/birth_death/cpu/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {
namespace {

using L = CpuLanes<2>;
using ActiveLanes = ThinnedTrajectories<L>;

TALLYWALK_INLINE ActiveLanes load_trajectories(const TrajectoryTable& table, u32 k) {
  return {L::load(&table.state[k]), L::load(&table.time[k]), L::load(&table.number[k]),
          L::load(&table.events[k]), L::load(&table.piece[k])};
}

TALLYWALK_INLINE void store_trajectories(const ActiveLanes& trajectories, TrajectoryTable& table,
                                         u32 k) {
  store(trajectories.state, &table.state[k]);
  store(trajectories.time, &table.time[k]);
  store(trajectories.events, &table.events[k]);
  store(trajectories.piece, &table.piece[k]);
}

/// Stores the `picked` trajectories, but for their times, side by side from place k. Returns how
/// many.
TALLYWALK_INLINE u32 pack_trajectories(const ActiveLanes& trajectories,
                                       const MaskOn<L, i32>& picked, TrajectoryTable& table,
                                       u32 k) {
  compress_store(trajectories.state, mask_for<double>(picked), &table.state[k]);
  compress_store(trajectories.events, picked, &table.events[k]);
  compress_store(trajectories.piece, picked, &table.piece[k]);
  return compress_store(trajectories.number, picked, &table.number[k]);
}

/// Draws each trajectory's next candidate, and lists the squeeze misses. Returns how many there
/// are.
template <bool NewBlock>
u32 propose_all(const ThinningPlan plan, ThinningColumns& batch) {
  SqueezeMissTable& misses = batch.misses;
  u32 miss_count = 0;
  for (u32 k = 0; k < batch.active_count; k += L::count) {
    ActiveLanes trajectories = load_trajectories(batch.active, k);
    auto& [waits, from_bottom, from_top] = batch.second_draws;
    CandidateDraw<On<L, float>> draw;
    if constexpr (NewBlock) {
      const FineBlock<L> block = fine_block(
          counter_in<L>(plan.streams, trajectories.number, batch.round), plan.streams.key);
      draw = candidate_draw(block, 1);
      store(draw.wait, &waits[k]);
      store(draw.from_bottom, &from_bottom[k]);
      store(draw.from_top, &from_top[k]);
      draw = candidate_draw(block, 0);
    } else {
      draw = {L::load(&waits[k]), L::load(&from_bottom[k]), L::load(&from_top[k])};
    }
    const auto [jump, unsettled, miss] = propose_event<L>(plan, trajectories, draw);
    store(trajectories.time, &batch.active.time[k]);
    store(trajectories.piece, &batch.active.piece[k]);
    store(jump, &batch.jumps[k]);
    store(miss.time, &misses.time[k]);
    store(miss.birth_level, &misses.birth_level[k]);
    store(miss.death_level, &misses.death_level[k]);
    store(miss.least, &misses.least[k]);
    miss_count += compress_store(L::iota() + k, unsettled, &batch.miss_indices[miss_count]);
  }
  return miss_count;
}

/// Decides up to a block of squeeze misses and sets their jumps, or reports an invalid rate.
void decide_block(const ThinningPlan& plan, ThinningColumns& batch,
                  std::span<const u32> miss_indices, ThinningReport& report) {
  using Few = CpuLanes<1>;
  SqueezeMissBlock& block = batch.block;
  const int size = static_cast<int>(miss_indices.size());
  for (int k = 0; k < size; ++k) {
    block.inputs[k] = batch.active.state[miss_indices[k]];
    block.inputs[block_points + k] = batch.misses.time[miss_indices[k]];
    block.birth_level[k] = batch.misses.birth_level[miss_indices[k]];
    block.death_level[k] = batch.misses.death_level[miss_indices[k]];
    block.least[k] = batch.misses.least[miss_indices[k]];
  }
  batch.interpreter.run(batch.rates, block.inputs.data(), block_points, size);
  const double* birth = batch.interpreter.values(batch.rates.results[0]);
  const double* death = batch.interpreter.values(batch.rates.results[1]);
  u64 invalid = 0;
  for (int k = 0; k < size; k += Few::count) {
    const SqueezeMiss<Few> miss = {Few::load(&block.inputs[k]), 0.0,
                                   Few::load(&block.birth_level[k]),
                                   Few::load(&block.death_level[k]), Few::load(&block.least[k])};
    const Decision<Few> settled =
        decide_miss(plan, miss, Few::load(birth + k), Few::load(death + k));
    store(settled.jump, &block.jumps[k]);
    invalid |= bits_of(settled.invalid) << k;
  }
  for (int k = 0; k < size; ++k) {
    batch.jumps[miss_indices[k]] = block.jumps[k];
  }
  if (const int first = std::countr_zero(invalid); first < size) {
    report.error_code = ErrorCode::invalid_rate;
    report.state = block.inputs[first];
    report.time = block.inputs[block_points + first];
  }
}

void decide_all(const ThinningPlan& plan, ThinningColumns& batch, u32 miss_count,
                ThinningReport& report) {
  for (u32 first = 0; first < miss_count; first += block_points) {
    const u32 size = std::min<u32>(block_points, miss_count - first);
    decide_block(plan, batch, {&batch.miss_indices[first], size}, report);
  }
}

/// Makes the first candidate's jumps. Returns how many there were.
u32 jump_all(const ThinningPlan plan, ThinningColumns& batch) {
  On<L, i32> events = 0;
  for (u32 k = 0; k < batch.active_count; k += L::count) {
    ActiveLanes trajectories = load_trajectories(batch.active, k);
    const On<L, i32> jump = L::load(&batch.jumps[k]);
    make_jump<L>(plan, trajectories, jump);
    events = events + (jump & 1);
    store_trajectories(trajectories, batch.active, k);
  }
  return sum_of(events);
}

/// Reports the first trajectory that has an error.
HWY_NOINLINE void find_error_code(const ThinningPlan& plan, const ThinningColumns& batch,
                                  ThinningReport& report) {
  for (const bool active : {true, false}) {
    const TrajectoryTable& table = active ? batch.active : batch.arrived;
    const u32 count = active ? batch.active_count : batch.arrived_count;
    for (u32 k = 0; k < count && report.error_code == ErrorCode::none; ++k) {
      report.state = table.state[k];
      report.time = active ? table.time[k] : plan.until;
      report.error_code = error_code_of(plan, {.state = table.state[k], .events = table.events[k]},
                                        active ? batch.round : 0);
    }
  }
}

/// Makes the second candidate's jumps, and moves the trajectories that have arrived out of the way.
void end_round(const ThinningPlan plan, ThinningColumns& batch, ThinningReport& report) {
  On<L, i32> events = 0;
  u32 kept = 0;
  u32 arrived = batch.arrived_count;
  bool failing = ++batch.round >= plan.max_rounds;
  for (u32 k = 0; k < batch.active_count; k += L::count) {
    ActiveLanes trajectories = load_trajectories(batch.active, k);
    const On<L, i32> jump = L::load(&batch.jumps[k]);
    make_jump<L>(plan, trajectories, jump);
    events = events + (jump & 1);
    const auto real = L::iota() + k < batch.active_count;
    failing |= any(real & (mask_for<i32>(outside_table<L>(plan, trajectories)) |
                           (trajectories.events >= plan.max_events)));
    const auto early = trajectories.time < plan.until;
    const auto going = mask_for<i32>(early);
    compress_store(trajectories.time, early, &batch.active.time[kept]);
    arrived += pack_trajectories(trajectories, real & !going, batch.arrived, arrived);
    kept += pack_trajectories(trajectories, going, batch.active, kept);
  }
  report.events += sum_of(events);
  batch.active_count = kept;
  batch.arrived_count = arrived;
  if (failing) {
    find_error_code(plan, batch, report);
  }
}

void open_all(const ThinningPlan& plan, ThinningColumns& batch) {
  for (u32 k = 0; k < batch.arrived_count; k += L::count) {
    ActiveLanes trajectories = load_trajectories(batch.arrived, k);
    open_interval<L>(plan, trajectories);
    store_trajectories(trajectories, batch.active, k);
    store(trajectories.number, &batch.active.number[k]);
  }
  batch.active_count = std::exchange(batch.arrived_count, 0);
  batch.round = 0;
}

ThinningReport thin_batch(const ThinningPlan& plan, bool opening, ThinningColumns& batch) {
  ThinningReport report;
  if (opening) {
    open_all(plan, batch);
  } else {
    // The table has grown for one trajectory, but others may be outside it too.
    find_error_code(plan, batch, report);
  }
  const auto without_error = [&] { return report.error_code == ErrorCode::none; };
  for (int left = batch.rounds_per_call; left > 0 && batch.active_count > 0 && without_error();
       --left) {
    // The last vector's spare lanes are finished trajectories, which never jump or miss the
    // squeeze.
    store(On<L, double>(plan.until), &batch.active.time[batch.active_count]);
    decide_all(plan, batch, propose_all<true>(plan, batch), report);
    if (without_error()) {
      report.events += jump_all(plan, batch);
      decide_all(plan, batch, propose_all<false>(plan, batch), report);
    }
    if (without_error()) {
      end_round(plan, batch, report);
    }
  }
  report.unfinished = batch.active_count;
  return report;
}

}  // namespace
}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {
namespace {

HWY_EXPORT(thin_batch);

class CpuThinningBatch final : public ThinningBatch {
 public:
  CpuThinningBatch(const BatchStart& start, const Program& rates)
      : start_(start),
        columns_{
            .rates = rates,
            .rounds_per_call = std::clamp(static_cast<int>(1e5 / (1 + rates.cost())), 1, 1024)} {}

  u32 width() const override { return 32; }
  u32 capacity() const override { return cpu_batch; }

  void begin(u64 first, u32 count) override {
    draw_starts_on_cpu(start_, first, count, columns_.arrived.state);
    std::iota(columns_.arrived.number.begin(), columns_.arrived.number.end(),
              static_cast<u32>(first));
    columns_.arrived_count = count;
  }

  ThinningReport advance(const ThinningPlan& plan, bool opening) override {
    return HWY_DYNAMIC_DISPATCH(thin_batch)(plan, opening, columns_);
  }

  std::span<const CountedState> count_states() override {
    return list_states(columns_.arrived.state, columns_.arrived_count, list_);
  }

 private:
  BatchStart start_;
  ThinningColumns columns_;
  BatchColumn<CountedState> list_{};
};

}  // namespace

std::unique_ptr<ThinningBatch> make_cpu_thinning_batch(const BatchStart& start,
                                                       const Program& rates) {
  return std::make_unique<CpuThinningBatch>(start, rates);
}

}  // namespace tallywalk::kernels
#endif
