// Thinning on a CPU thread. Each pass takes every unfinished trajectory of the batch one candidate
// on, so the vectors are independent, and the few squeeze misses of a pass fill whole vectors.
// clang-format off
#include "kernels/lanes/instruction_order.hpp"
// clang-format on

#include <bit>

#include "kernels/birth_death/cpu/launchers.hpp"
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
  return {L::load(&table.state[k]),  L::load(&table.time[k]),       L::load(&table.due[k]),
          L::load(&table.number[k]), L::load(&table.round[k]),      L::load(&table.events[k]),
          L::load(&table.piece[k]),  L::load(&table.observation[k])};
}

/// Begins as many pending trajectories as the batch has room for.
void begin_pending(const ThinningPlan plan, ThinningColumns& batch, PendingRange& pending) {
  const u32 added = std::min(pending.count, cpu_batch - batch.active_count);
  for (u32 k = 0; k < added; k += L::count) {
    ActiveLanes begun = begin_thinned<L>(plan, L::iota() + (pending.next + k));
    for_each_field(begun, batch.active, [&](const auto& lanes, auto& column) HWY_ATTR {
      store(lanes, &column[batch.active_count + k]);
    });
  }
  batch.active_count += added;
  pending.skip(added);
}

/// Draws each trajectory's next candidate, and lists the squeeze misses and the trajectories that
/// have passed an observation.
template <bool NewBlock>
void propose_all(const ThinningPlan plan, ThinningColumns& batch) {
  SqueezeMissTable& misses = batch.misses;
  u32 miss_count = 0;
  u32 due_count = 0;
  for (u32 k = 0; k < batch.active_count; k += L::count) {
    ActiveLanes trajectories = load_trajectories(batch.active, k);
    auto& [waits, from_bottom, from_top] = batch.second_draws;
    CandidateDraw<On<L, float>> draw;
    if constexpr (NewBlock) {
      const FineBlock<L> block = fine_block(
          round_counter<L>(plan, trajectories.number, trajectories.round), plan.start.key);
      store(trajectories.round + 1U, &batch.active.round[k]);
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
    const auto due = mask_for<i32>(trajectories.due <= trajectories.time);
    due_count += compress_store(L::iota() + k, due, &batch.indices[due_count]);
  }
  batch.miss_count = miss_count;
  batch.listed = due_count;
}

/// Makes the observations of the listed trajectories.
void observe_listed(const ObservationTimes observations, ThinningColumns& batch,
                    ObservationList<i64>& list) {
  TrajectoryTable& active = batch.active;
  int size = list.size;
  for (const u32 k : std::span(batch.indices).first(batch.listed)) {
    pass_observations(observations, active.time[k], active.observation[k], active.due[k],
                      [&](i32 row) {
                        list.rows[size] = row;
                        list.states[size++] = static_cast<i64>(active.state[k]);
                      });
  }
  list.size = size;
}

/// Decides up to a block of squeeze misses and sets their jumps, or notes an invalid rate.
void decide_block(const ThinningPlan& plan, ThinningColumns& batch,
                  std::span<const u32> miss_indices) {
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
    batch.invalid = ThinnedState{.state = block.inputs[first],
                                 .time = block.inputs[block_points + first],
                                 .piece = no_piece};
  }
}

/// Makes the candidates' jumps, and returns how many there were. After a round's last candidate, it
/// lists the trajectories that are finished or need the host.
template <bool Last>
u32 jump_all(const ThinningPlan plan, ThinningColumns& batch) {
  On<L, i32> events = 0;
  u32 leaving = 0;
  for (u32 k = 0; k < batch.active_count; k += L::count) {
    ActiveLanes trajectories = load_trajectories(batch.active, k);
    const On<L, i32> jump = L::load(&batch.jumps[k]);
    make_jump<L>(plan, trajectories, jump);
    events = events + (jump & 1);
    store(trajectories.state, &batch.active.state[k]);
    store(trajectories.time, &batch.active.time[k]);
    store(trajectories.events, &batch.active.events[k]);
    store(trajectories.piece, &batch.active.piece[k]);
    if constexpr (Last) {
      const auto leaves =
          (trajectories.observation == plan.observations.count) | needs_host<L>(plan, trajectories);
      leaving += compress_store(L::iota() + k, leaves & (L::iota() + k < batch.active_count),
                                &batch.indices[leaving]);
    }
  }
  batch.listed = leaving;
  return sum_of(events);
}

/// Takes every trajectory one candidate on, and returns the number of events.
template <bool Last>
u32 thin_all(const ThinningPlan& plan, ThinningColumns& batch, ObservationList<i64>& list) {
  propose_all<!Last>(plan, batch);
  observe_listed(plan.observations, batch, list);
  for (u32 first = 0; first < batch.miss_count; first += block_points) {
    const u32 size = std::min<u32>(block_points, batch.miss_count - first);
    decide_block(plan, batch, {&batch.miss_indices[first], size});
  }
  return jump_all<Last>(plan, batch);
}

/// Removes the listed trajectories, and appends those that need the host to `stopped`.
void remove_listed(const ThinningPlan& plan, ThinningColumns& batch,
                   std::vector<ThinnedState>& stopped) {
  while (batch.listed > 0) {
    const ThinnedState left = batch.remove(batch.indices[--batch.listed]);
    if (any(needs_host<OneLane>(plan, std::bit_cast<ThinnedTrajectories<OneLane>>(left)))) {
      stopped.push_back(left);
    }
  }
}

u64 thin_batch(const ThinningPlan& plan, ThinningColumns& batch,
               std::vector<ThinnedState>& trajectories, PendingRange& pending,
               ObservationList<i64>& list) {
  for (; !trajectories.empty() && batch.active_count < cpu_batch; trajectories.pop_back()) {
    batch.append(trajectories.back());
  }
  const std::size_t waiting = trajectories.size();
  constexpr int fullest = ObservationList<i64>::capacity - cpu_batch * observations_per_round;
  list.size = 0;
  u64 events = 0;
  for (int left = batch.rounds_per_call;
       left > 0 && list.size <= fullest && trajectories.size() == waiting; --left) {
    if (batch.active_count + L::count <= cpu_batch) {
      begin_pending(plan, batch, pending);
    }
    if (batch.active_count == 0) {
      break;
    }
    // The last vector's spare lanes are finished trajectories, which never jump, miss the squeeze
    // or pass an observation.
    store(On<L, double>(plan.until), &batch.active.time[batch.active_count]);
    store(infinity<On<L, double>>(), &batch.active.due[batch.active_count]);
    events += thin_all<false>(plan, batch, list);
    if (!batch.invalid) {
      events += thin_all<true>(plan, batch, list);
    }
    if (batch.invalid) {
      trajectories.push_back(*batch.invalid);
    }
    remove_listed(plan, batch, trajectories);
  }
  return events;
}

}  // namespace
}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {
namespace {

HWY_EXPORT(thin_batch);

class CpuThinningLauncher final : public CpuTrajectoryLauncher<ThinningLauncher, i64> {
 public:
  explicit CpuThinningLauncher(const Program& rates)
      : columns_{
            .rates = rates,
            .rounds_per_call = std::clamp(static_cast<int>(1e5 / (1 + rates.cost())), 1, 1024)} {}

  u32 width() const override { return 32; }
  u32 held() const override { return columns_.active_count; }

  u64 advance(std::vector<ThinnedState>& trajectories, PendingRange& pending,
              std::vector<CountedObservation>& counted) override {
    tables_.plan.number_high = pending.number_high;
    const u64 events =
        HWY_DYNAMIC_DISPATCH(thin_batch)(tables_.plan, columns_, trajectories, pending, list_);
    count_list(counted);
    return events;
  }

 private:
  ThinningColumns columns_;
};

}  // namespace

std::unique_ptr<ThinningLauncher> make_cpu_thinning_launcher(const Program& rates) {
  return std::make_unique<CpuThinningLauncher>(rates);
}

}  // namespace tallywalk::kernels
#endif
