#include <cuda.h>
#include <dlfcn.h>

#include <string_view>

#include "kernels/cuda/devices.hpp"
#include "kernels/cuda/runtime.cuh"

namespace tallywalk::kernels {
namespace {

/// It is built for the same architectures as every other kernel, and is never launched.
__global__ void probe_kernel() {}

/// The GPU of the thread's innermost `DeviceScope`, or -1.
thread_local int scoped_device = -1;

/// The runtime API cannot tell a thread without a context from one on GPU 0, and "restoring" GPU 0
/// would create a context there. The driver API can. The pointers are null without a driver.
struct ContextCalls {
  decltype(&cuCtxGetCurrent) get = nullptr;
  decltype(&cuCtxSetCurrent) set = nullptr;
};

/// The runtime must have been called, since that loads the driver.
const ContextCalls& context_calls() {
  static const ContextCalls calls = []() -> ContextCalls {
    void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (driver == nullptr) {
      return {};
    }
    return {reinterpret_cast<decltype(ContextCalls::get)>(dlsym(driver, "cuCtxGetCurrent")),
            reinterpret_cast<decltype(ContextCalls::set)>(dlsym(driver, "cuCtxSetCurrent"))};
  }();
  return calls;
}

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// Explains a failure of `cudaGetDeviceCount`.
Gpus no_gpus(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  discard_last_error();
  if (status != cudaErrorInsufficientDriver) {
    return {.absence = cudaGetErrorString(status),
            .is_faulty = status != cudaErrorNoDevice && status != cudaErrorStubLibrary};
  }
  if (driver == 0) {
    return {.absence = "there is no NVIDIA driver"};
  }
  return {.absence = "the NVIDIA driver supports CUDA " + version_text(driver) +
                     ", and this program was built with CUDA " + version_text(CUDART_VERSION),
          .is_faulty = true};
}

}  // namespace

Gpus find_gpus() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    return no_gpus(status);
  }
  Gpus gpus;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    if (cudaGetDeviceProperties(&properties, index) != cudaSuccess) {
      // One broken GPU must not hide the others. `why_unusable` will name its fault.
      discard_last_error();
    }
    gpus.names.emplace_back(properties.name);
    const std::string_view uuid(properties.uuid.bytes, sizeof properties.uuid.bytes);
    gpus.identities.push_back(std::hash<std::string_view>()(uuid));
  }
  return gpus;
}

std::string why_unusable(int device) {
  try {
    const DeviceScope scope(device);
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, probe_kernel), "loading this build's kernels");
    return "";
  } catch (const DeviceError& error) {
    return error.message();
  }
}

DeviceScope::DeviceScope(int device) {
  if (device == scoped_device) {
    return;
  }
  check(cudaGetDevice(&previous_device_), "finding the current device");
  if (CUcontext context = nullptr; context_calls().get != nullptr) {
    context_calls().get(&context);
    previous_context_ = context;
  }
  check(cudaSetDevice(device), "opening the device");
  outer_device_ = std::exchange(scoped_device, device);
}

DeviceScope::~DeviceScope() {
  if (!outer_device_) {
    return;
  }
  scoped_device = *outer_device_;
  if (context_calls().set != nullptr) {
    context_calls().set(static_cast<CUcontext>(previous_context_));
  } else {
    cudaSetDevice(previous_device_);
  }
}

}  // namespace tallywalk::kernels
