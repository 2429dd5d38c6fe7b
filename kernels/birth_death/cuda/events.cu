#include "kernels/birth_death/cuda/events.hpp"
#include "kernels/birth_death/cuda/events_kernel.cuh"

namespace tallywalk::kernels {
namespace {

using namespace one_lane;

/// What every GPU gives a block without being asked for more.
constexpr u64 shared_cells = 48 * 1024 / sizeof(u32);
constexpr u64 most_global_cells = u64{1} << 23;
constexpr u32 spills_per_thread = 7;
constexpr u32 rounds_per_launch = 1 << 16;

class EventStream final : public GpuEvents {
 public:
  EventStream(int device, const EventPlan& plan)
      : stream_(device), kernel_(plan.by_sojourns ? events_kernel<true> : events_kernel<false>) {
    cuts_.upload({plan.start.cuts, static_cast<std::size_t>(plan.start.size - 1)});
    start_states_.upload({plan.start_states, static_cast<std::size_t>(plan.start.size)});
    intervals_.upload({plan.intervals, static_cast<std::size_t>(plan.observations + 1)});
    // A small card gets fewer threads and counters, so that each kind of buffer takes at most an
    // eighth of its memory.
    const u64 share = stream_.free_bytes() / 8;
    const u64 spill_room = spills_per_thread + observations_per_block(plan.by_sojourns);
    const u64 bytes_per_block =
        shared_cells * sizeof(u32) + event_threads * (2 * most_claimed * sizeof(TrajectoryState) +
                                                      spill_room * sizeof(Observation));
    const u64 resident =
        stream_.resident_blocks(kernel_, event_threads, shared_cells * sizeof(u32));
    blocks_ = static_cast<int>(std::clamp<u64>(share / bytes_per_block, 1, resident));
    global_cells_ = std::min(most_global_cells, share / sizeof(CountedCell));
    near_by_block_.resize(blocks_ * shared_cells);
    returned_.resize(width() * most_claimed);
    spill_.resize(width() * spill_room);
    counters_.resize(1);
  }

  u64 width() const override { return u64{event_threads} * blocks_; }

  void set_window(const EventPlan& plan, std::span<const FloatPair> rates, i32 first,
                  i32 centre) override {
    std::vector<float4> table;
    table.reserve(rates.size());
    for (const auto& [birth, death] : rates) {
      const Odds<OneLane> odds = odds_of<OneLane>(birth, death);
      table.push_back({odds.per_birth.value, odds.per_death.value, odds.mean_wait.value, 0});
    }
    odds_.upload(table);
    first_state_ = first;
    near_ = ObservationGrid::around(centre, plan, shared_cells);
    far_ = ObservationGrid::around(centre, plan, global_cells_);
    near_counts_.resize(near_.cells(plan));
    far_counts_.resize(far_.cells(plan));
    near_counts_.zero();
    far_counts_.zero();
  }

  u64 advance(const EventPlan& plan, std::vector<TrajectoryState>& trajectories,
              PendingRange& pending, std::vector<CountedObservation>& spilled) override {
    // The last trajectories are resumed, so that those that are left over need not move.
    const u32 resumed = std::min<u64>(trajectories.size(), returned_.size());
    resumed_.upload(std::span(trajectories).last(resumed));
    const EventCounters counters = launch(plan, resumed, pending);

    const u32 claimed = std::min(counters.claimed, resumed + pending.count);
    const u32 begun = claimed - std::min(claimed, resumed);
    pending = {pending.next + begun, pending.count - begun};
    const auto first_resumed = trajectories.end() - resumed;
    trajectories.erase(first_resumed, first_resumed + (claimed - begun));
    const std::vector<TrajectoryState> returned = returned_.download(counters.returned);
    trajectories.insert(trajectories.end(), returned.begin(), returned.end());
    for (const Observation observation : spill_.download(counters.spilled)) {
      spilled.push_back({observation, 1});
    }
    return counters.events;
  }

  std::vector<CountedObservation> take_counts() override {
    std::vector<CountedObservation> counts;
    for (const auto& [grid, cells] :
         {std::pair{near_, &near_counts_}, std::pair{far_, &far_counts_}}) {
      for (const auto [cell, count] : take_counted_cells(stream_, *cells)) {
        counts.push_back({grid.observation(cell), count});
      }
    }
    return counts;
  }

 private:
  EventCounters launch(EventPlan plan, u32 resumed, PendingRange pending) {
    plan.start.cuts = cuts_.data();
    plan.start_states = start_states_.data();
    plan.intervals = intervals_.data();
    const u64 items = resumed + pending.count;
    const int blocks = static_cast<int>(std::min<u64>(blocks_, (items - 1) / event_threads + 1));
    const EventLaunch arguments{
        .plan = plan,
        .rates = {reinterpret_cast<i64>(odds_.data()) - first_state_ * i64{sizeof(float4)}},
        .resumed = resumed_.data(),
        .resumed_count = resumed,
        .pending = pending,
        .claim = static_cast<u32>(std::clamp<u64>(items / width() / 32, 1, most_claimed)),
        .rounds = rounds_per_launch,
        .near = near_,
        .near_by_block = near_by_block_.data(),
        .far = far_,
        .far_counts = far_counts_.data(),
        .spill = spill_.data(),
        .spill_limit = static_cast<u32>(width() * spills_per_thread),
        .returned = returned_.data(),
        .counters = counters_.data()};
    counters_.zero();
    stream_.launch(kernel_, {blocks, event_threads, near_counts_.size() * sizeof(u32)}, arguments);
    const EventCounters counters = counters_.download(1).front();
    add_block_histograms(stream_, near_by_block_, blocks, near_counts_);
    return counters;
  }

  GpuStream stream_;
  void (*kernel_)(EventLaunch);
  int blocks_ = 1;
  u64 global_cells_ = 0;
  i32 first_state_ = 0;
  ObservationGrid near_;
  ObservationGrid far_;
  GpuArray<u64> cuts_{stream_};
  GpuArray<i32> start_states_{stream_};
  GpuArray<float> intervals_{stream_};
  GpuArray<float4> odds_{stream_};
  GpuArray<TrajectoryState> resumed_{stream_};
  GpuArray<TrajectoryState> returned_{stream_};
  GpuArray<u32> near_by_block_{stream_};
  GpuArray<Counter> near_counts_{stream_};
  GpuArray<Counter> far_counts_{stream_};
  GpuArray<Observation> spill_{stream_};
  GpuArray<EventCounters> counters_{stream_};
};

}  // namespace

std::unique_ptr<GpuEvents> make_gpu_events(int device, const EventPlan& plan) {
  return std::make_unique<EventStream>(device, plan);
}

}  // namespace tallywalk::kernels
