// The functions and distributions on lanes, compiled by NVRTC, against the host.
#include "config.hpp"

#if TALLYWALK_CUDA
#include "host/io/text_file.hpp"
#include "kernels/cuda/compiled_kernel.cuh"
#include "kernels/cuda/compiler.hpp"
#include "kernels/random/one_lane.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/same_bits.hpp"

namespace tallywalk::kernels::one_lane {
namespace {

#include "tests/support/everything_on_lanes.inl"

using GpuLanes = GpuTest;

std::string kernel_source() {
  return "namespace tallywalk::kernels::one_lane {" +
         read_text_file("tests/support/everything_on_lanes.inl", 1 << 20) + R"(
    extern "C" __global__ void everything(const double* values, double* results) {
      const u64 k = blockIdx.x * blockDim.x + threadIdx.x;
      compute_everything(k, values[blockIdx.x], values[threadIdx.x], results + k * results_per_lane);
    }})";
}

TEST_F(GpuLanes, GiveTheBitsOfTheHost) {
  const std::vector<double> values = {0,  5e-324, 1e-9, 0.01, 0.3,   0.5,  0.93,   1,        2.7, 7,
                                      47, 200,    1e5,  1e15, 1e300, -2.5, -709.9, INFINITY, NAN};
  std::vector<double> expected(values.size() * values.size() * results_per_lane);
  for (u64 k = 0; k < values.size() * values.size(); ++k) {
    compute_everything(k, values[k / values.size()], values[k % values.size()],
                       &expected[k * results_per_lane]);
  }

  const GpuStream stream(0);
  GpuArray<double> inputs(stream);
  GpuArray<double> results(stream);
  inputs.upload(values);
  results.resize(expected.size());
  const CompiledKernel kernel(KernelSource(kernel_source()), "everything");
  kernel.launch(values.size(), values.size(), stream, inputs.data(), results.data());
  EXPECT_TRUE(same_bits(results.download(expected.size()), expected));
}

}  // namespace
}  // namespace tallywalk::kernels::one_lane
#endif
