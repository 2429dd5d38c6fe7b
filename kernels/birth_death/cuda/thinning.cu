#include <bit>

#include "kernels/birth_death/cuda/launchers.hpp"
#include "kernels/birth_death/cuda/real_start.cuh"
#include "kernels/birth_death/cuda/trajectories.cuh"
#include "kernels/birth_death/step/one_lane.hpp"
#include "kernels/cuda/compiled_kernel.cuh"
#include "kernels/lanes/formula_data.hpp"

namespace tallywalk::kernels {
namespace {

static_assert(sizeof(one_lane::ThinnedTrajectories<OneLane>) == sizeof(ThinnedState));

constexpr const char* kernel_source = R"(
extern "C" __global__ void __launch_bounds__(trajectory_threads)
thinning_kernel(const __grid_constant__ ThinningLaunch launch,
                const __grid_constant__ FormulaData data) {
  thin_trajectories(launch, [&](const Lane<double>* inputs, Lane<double>* results) {
    thinned_rates(inputs, data, results);
  });
}
)";

class GpuThinningLauncher final : public GpuTrajectoryLauncher<ThinningTables, ThinnedState> {
 public:
  GpuThinningLauncher(int device, const KernelSource& source, std::span<const double> data,
                      std::span<const double> numbers)
      : GpuTrajectoryLauncher(device), kernel_(source, "thinning_kernel") {
    data_.upload(data);
    formula_data_.tables = data_.data();
    std::ranges::copy(numbers, formula_data_.numbers);
    fit_to(
        {.resident_blocks = static_cast<u64>(kernel_.resident_blocks(stream_, trajectory_threads)),
         .near_cells = one_lane::thinning_near_cells,
         .observations_per_round = observations_per_round,
         // A long timetable makes a round slow.
         .rounds = std::bit_ceil(static_cast<u32>((1 << 20) / (64 + data.size())))});
  }

 private:
  void load_step(const ThinningTables& tables) override {
    ThinningPlan& plan = launch_.plan = tables.plan;
    launch_.keys = plan.start.key;
    plan.start = start_.on_device(plan.start);
    if (times_.size() == 0) {
      const std::size_t entries = plan.observations.count + 1;
      times_.upload({plan.observations.times, entries});
      guide_.upload({plan.observations.guide, entries});
    }
    plan.observations.times = times_.data();
    plan.observations.guide = guide_.data();

    BoundsView& table = plan.table;
    const auto pieces = static_cast<std::size_t>(table.pieces);
    bounds_.upload({table.bounds, 2 * band_cells * pieces});
    ends_.upload({table.ends, pieces});
    links_.upload({table.links, 2 * pieces});
    first_pieces_.upload({table.first_pieces, band_count});
    table.bounds = bounds_.data();
    table.ends = ends_.data();
    table.links = links_.data();
    table.first_pieces = first_pieces_.data();
  }

  void enqueue(const TrajectoryLaunch& work) override {
    launch_.work = work;
    launch_.plan.number_high = work.pending.number_high;
    kernel_.launch(work.threads / trajectory_threads, trajectory_threads, stream_, launch_,
                   formula_data_);
  }

  CompiledKernel kernel_;
  one_lane::ThinningLaunch launch_{};
  FormulaData formula_data_{};
  GpuRealStart start_{stream_};
  GpuArray<double> data_{stream_};
  GpuArray<double> times_{stream_};
  GpuArray<i32> guide_{stream_};
  GpuArray<FloatPair> bounds_{stream_};
  GpuArray<double> ends_{stream_};
  GpuArray<i32> links_{stream_};
  GpuArray<i32> first_pieces_{stream_};
};

}  // namespace

KernelSource thinning_kernel_source(const std::string& rates) {
  return KernelSource("namespace tallywalk::kernels::one_lane {\n" + rates + kernel_source + "}\n");
}

std::unique_ptr<ThinningLauncher> make_gpu_thinning_launcher(int device, const KernelSource& source,
                                                             std::span<const double> data,
                                                             std::span<const double> numbers) {
  return std::make_unique<GpuThinningLauncher>(device, source, data, numbers);
}

}  // namespace tallywalk::kernels
