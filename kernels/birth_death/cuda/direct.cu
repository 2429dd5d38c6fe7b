#include "kernels/birth_death/cuda/batches.hpp"
#include "kernels/birth_death/cuda/populations.cuh"
#include "kernels/birth_death/step/one_lane.hpp"

namespace tallywalk::kernels {
namespace {

__global__ void __launch_bounds__(batch_threads)
    direct_kernel(const __grid_constant__ DirectInterval law, u32 first, u32 count,
                  double* states) {
  for (u32 k = blockIdx.x * blockDim.x + threadIdx.x; k < count; k += gridDim.x * blockDim.x) {
    states[k] = one_lane::draw_population<OneLane>(law, first + k, states[k]).value;
  }
}

class GpuDirectBatch final : public GpuBatch<DirectBatch> {
 public:
  using GpuBatch::GpuBatch;

  void advance(const DirectInterval& law) override {
    const GpuPopulations& batch = populations_;
    batch.stream().launch(direct_kernel, {batch.blocks(), batch_threads}, law, batch.first(),
                          batch.size(), batch.states());
  }
};

}  // namespace

std::unique_ptr<DirectBatch> make_gpu_direct_batch(int device, const BatchStart& start) {
  return std::make_unique<GpuDirectBatch>(device, start);
}

}  // namespace tallywalk::kernels
