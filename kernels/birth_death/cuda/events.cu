#include "kernels/birth_death/cuda/events_kernel.cuh"
#include "kernels/birth_death/cuda/launchers.hpp"
#include "kernels/birth_death/cuda/trajectories.cuh"

namespace tallywalk::kernels {
namespace {

using namespace one_lane;

static_assert(sizeof(Trajectories<OneLane>) == sizeof(TrajectoryState));

/// What every GPU gives a block without being asked for more.
constexpr u64 shared_bytes = 48 * 1024;

class GpuEventLauncher final : public GpuTrajectoryLauncher<EventWindow, TrajectoryState> {
 public:
  GpuEventLauncher(int device, const EventPlan& plan)
      : GpuTrajectoryLauncher(device),
        kernel_(plan.by_sojourns ? events_kernel<true> : events_kernel<false>) {
    if (plan.start.size > 1) {
      cuts_.upload({plan.start.cuts, static_cast<std::size_t>(plan.start.size - 1)});
      start_states_.upload({plan.start_states, static_cast<std::size_t>(plan.start.size)});
    }
    if (!(plan.spacing > 0)) {
      intervals_.upload({plan.intervals, static_cast<std::size_t>(plan.observations + 1)});
    }
    fit_to({.resident_blocks = static_cast<u64>(
                stream_.resident_blocks(kernel_, trajectory_threads, shared_bytes)),
            .near_cells = shared_bytes / sizeof(u32),
            .observations_per_round = static_cast<u32>(observations_per_block(plan.by_sojourns)),
            .rounds = 1 << 16});
  }

 private:
  void load_step(const EventWindow& window) override {
    std::vector<float4> table;
    table.reserve(window.table.size());
    for (const auto& [birth, death] : window.table) {
      const Odds<OneLane> odds = odds_of<OneLane>(birth, death);
      table.push_back({odds.per_birth.value, odds.per_death.value, odds.mean_wait.value, 0});
    }
    odds_.upload(table);
    launch_.plan = window.plan;
    launch_.plan.start.cuts = cuts_.data();
    launch_.plan.start_states = start_states_.data();
    launch_.plan.intervals = intervals_.data();
    launch_.keys = window.plan.key;
    launch_.rates = {reinterpret_cast<i64>(odds_.data()) - window.first * i64{sizeof(float4)}};
  }

  void enqueue(const TrajectoryLaunch& work) override {
    launch_.work = work;
    launch_.plan.number_high = work.pending.number_high;
    const LaunchShape shape = {work.threads / trajectory_threads, trajectory_threads,
                               work.counts.near.cells() * sizeof(u32)};
    stream_.launch(kernel_, shape, launch_);
  }

  void (*kernel_)(EventLaunch);
  EventLaunch launch_{};
  GpuArray<u64> cuts_{stream_};
  GpuArray<i32> start_states_{stream_};
  GpuArray<float> intervals_{stream_};
  GpuArray<float4> odds_{stream_};
};

}  // namespace

std::unique_ptr<EventLauncher> make_gpu_event_launcher(int device, const EventPlan& plan) {
  return std::make_unique<GpuEventLauncher>(device, plan);
}

}  // namespace tallywalk::kernels
