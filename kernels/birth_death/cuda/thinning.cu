#include "kernels/birth_death/cuda/batches.hpp"
#include "kernels/birth_death/cuda/populations.cuh"
#include "kernels/cuda/compiled_kernel.cuh"
#include "kernels/cuda/compiler.hpp"

namespace tallywalk::kernels {
namespace {

constexpr const char* kernel_source = R"(
extern "C" __global__ void thinning_kernel(const __grid_constant__ ThinningLaunch launch) {
  thin_trajectories(launch, [&](const Lane<double>* inputs, Lane<double>* results) {
    thinned_rates(inputs, launch.data, results);
  });
}
)";

class GpuThinningBatch final : public GpuBatch<ThinningBatch> {
 public:
  GpuThinningBatch(int device, const BatchStart& start, const KernelSource& source,
                   std::span<const double> data)
      : GpuBatch(device, start),
        kernel_(source, "thinning_kernel"),
        // A long timetable makes a round slow, and a launch must stay short.
        rounds_((1 << 20) / (64 + data.size()) + 1) {
    data_.upload(data);
    report_.resize(1);
  }

  ThinningReport advance(const ThinningPlan& plan, bool opening) override {
    if (opening && plan.streams.observation == 0) {
      trajectories_.resize(populations_.size());
      trajectories_.zero();
    }
    ThinningLaunch launch = {plan,
                             opening,
                             populations_.first(),
                             populations_.size(),
                             rounds_,
                             populations_.states(),
                             trajectories_.data(),
                             data_.data(),
                             report_.data()};
    move_to_device(launch.plan.table);
    report_.zero();
    kernel_.launch(populations_.blocks(), batch_threads, populations_.stream(), launch);
    return report_.download(1).front();
  }

 private:
  /// Points `table` at the device's copy, which is renewed when the table has grown.
  void move_to_device(BoundsView& table) {
    if (const auto pieces = static_cast<std::size_t>(table.pieces); pieces != ends_.size()) {
      bounds_.upload({table.bounds, 2 * band_cells * pieces});
      ends_.upload({table.ends, pieces});
      links_.upload({table.links, 2 * pieces});
      first_pieces_.upload({table.first_pieces, band_count});
    }
    table.bounds = bounds_.data();
    table.ends = ends_.data();
    table.links = links_.data();
    table.first_pieces = first_pieces_.data();
  }

  CompiledKernel kernel_;
  u32 rounds_;
  GpuArray<double> data_{populations_.stream()};
  GpuArray<FloatPair> bounds_{populations_.stream()};
  GpuArray<double> ends_{populations_.stream()};
  GpuArray<i32> links_{populations_.stream()};
  GpuArray<i32> first_pieces_{populations_.stream()};
  GpuArray<SuspendedTrajectory> trajectories_{populations_.stream()};
  GpuArray<ThinningReport> report_{populations_.stream()};
};

}  // namespace

KernelSource thinning_kernel_source(const std::string& rates) {
  return KernelSource("namespace tallywalk::kernels::one_lane {\n" + rates + kernel_source + "}\n");
}

std::unique_ptr<ThinningBatch> make_gpu_thinning_batch(int device, const BatchStart& start,
                                                       const KernelSource& source,
                                                       std::span<const double> data) {
  return std::make_unique<GpuThinningBatch>(device, start, source, data);
}

}  // namespace tallywalk::kernels
