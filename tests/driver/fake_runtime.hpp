// A model of a machine with several GPUs, for the faults that no test can arrange on a real one.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <atomic>
#include <string>
#include <vector>

namespace tallywalk {

struct FakeGpu {
  /// What `cudaSetDevice` returns.
  cudaError_t opening = cudaSuccess;
  /// What loading a kernel returns.
  cudaError_t loading = cudaSuccess;
  std::atomic<bool> has_context = false;
};

/// While one lives, it answers the test program's calls of the CUDA runtime.
struct FakeMachine {
  FakeMachine();
  FakeMachine(const FakeMachine&) = delete;
  FakeMachine& operator=(const FakeMachine&) = delete;
  ~FakeMachine();

  std::array<FakeGpu, 3> gpus;
  /// What `cudaGetDeviceCount` returns.
  cudaError_t counting = cudaSuccess;
  int driver_version = 99'000;
  int architecture = 90;
  bool has_jit = true;
  /// "ptx" or "cubin" for each image that was loaded.
  std::vector<std::string> images;
};

}  // namespace tallywalk
