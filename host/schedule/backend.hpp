// Chooses between a kind's CPU and CUDA launchers.
#pragma once

#include <memory>

#include "config.hpp"
#include "tallywalk/options.hpp"

namespace tallywalk {

/// Returns `on_gpu()` for a CUDA device, and `on_cpu()` for any other. A build without CUDA never
/// calls `on_gpu`, so the functions that it names need no definition there.
template <class Launcher, class OnCpu, class OnGpu>
std::unique_ptr<Launcher> make_launcher(const Device& device, OnCpu on_cpu, OnGpu on_gpu) {
  if constexpr (built_with_cuda) {
    if (device.backend == Backend::cuda) {
      return on_gpu();
    }
  }
  return on_cpu();
}

}  // namespace tallywalk
