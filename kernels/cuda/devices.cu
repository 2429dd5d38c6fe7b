#include "kernels/cuda/devices.hpp"
#include "kernels/cuda/runtime.cuh"

namespace tallywalk::kernels {

Gpus find_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    return {.absence = "there is no NVIDIA driver, or it is older than this build's CUDA"};
  }
  if (status != cudaSuccess) {
    return {.absence = cudaGetErrorString(status)};
  }
  Gpus gpus;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "reading a device's name");
    gpus.names.emplace_back(properties.name);
  }
  return gpus;
}

}  // namespace tallywalk::kernels
