#include <deque>

#include "kernels/birth_death/cuda/events_kernel.cuh"
#include "kernels/birth_death/cuda/launchers.hpp"
#include "kernels/birth_death/cuda/trajectories.cuh"

namespace tallywalk::kernels {
namespace {

using namespace one_lane;

static_assert(sizeof(Trajectories<OneLane>) == sizeof(TrajectoryState));

template <bool BySojourns>
__global__ void __launch_bounds__(trajectory_threads, 4)
    events_kernel(const __grid_constant__ EventLaunch launch) {
  extern __shared__ u32 near_counts[];
  run_events<BySojourns>(launch, blockIdx.x, near_counts);
}

class GpuEventLauncher final : public GpuTrajectoryLauncher<EventWindow, TrajectoryState> {
 public:
  GpuEventLauncher(int device, const EventPlan& plan)
      : GpuTrajectoryLauncher(device),
        kernel_(plan.by_sojourns ? events_kernel<true> : events_kernel<false>) {
    plan_ = with_tables(plan, [&]<class T>(std::span<const T> table) {
      tables_.emplace_back(stream_).upload(std::as_bytes(table));
      return reinterpret_cast<const T*>(tables_.back().data());
    });
    fit_to({.resident_blocks = static_cast<u64>(stream_.resident_blocks(
                kernel_, trajectory_threads, event_near_cells * sizeof(u32))),
            .near_cells = event_near_cells,
            .observations_per_round = static_cast<u32>(observations_per_block(plan.by_sojourns)),
            .rounds = 1 << 16});
  }

 private:
  void load_step(const EventWindow& window) override {
    launch_ = event_launch(window, plan_, [&](std::span<const float4> odds) {
      odds_.upload(odds);
      return odds_.data();
    });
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
  /// The plan, whose tables are those on the device.
  EventPlan plan_;
  std::deque<GpuArray<std::byte>> tables_;
  GpuArray<float4> odds_{stream_};
};

}  // namespace

std::unique_ptr<EventLauncher> make_gpu_event_launcher(int device, const EventPlan& plan) {
  return std::make_unique<GpuEventLauncher>(device, plan);
}

}  // namespace tallywalk::kernels
