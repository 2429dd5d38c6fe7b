// Chooses between a kind's CPU and CUDA launchers.
#pragma once

#include <memory>

#include "config.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/options.hpp"

namespace tallywalk {

/// Returns `on_gpu()`. A build without CUDA has no GPU to call this for, and never calls `on_gpu`,
/// so the functions that it names need no definition there.
template <class Launcher, class OnGpu>
std::unique_ptr<Launcher> make_gpu_launcher([[maybe_unused]] OnGpu on_gpu) {
  if constexpr (built_with_cuda) {
    return on_gpu();
  }
  throw DeviceError("this program was built without CUDA");
}

/// Returns `on_gpu()` for a CUDA device, and `on_cpu()` for any other.
template <class Launcher, class OnCpu, class OnGpu>
std::unique_ptr<Launcher> make_launcher(const Device& device, OnCpu on_cpu, OnGpu on_gpu) {
  if (device.backend == Backend::cuda) {
    return make_gpu_launcher<Launcher>(on_gpu);
  }
  return on_cpu();
}

}  // namespace tallywalk
