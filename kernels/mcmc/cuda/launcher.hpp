// Runs real-valued chains on one GPU, a thread for each.
#pragma once

#include <memory>
#include <vector>

#include "kernels/cuda/compiler.hpp"
#include "kernels/mcmc/plan.hpp"

namespace tallywalk::kernels {

/// The kernel that takes a batch through a leg: compiled from formulas, or else the caller's.
struct GpuSteps {
  /// Has `extern "C" advance(GpuSegment)`.
  KernelSource source;
  std::vector<double> data;
  DensityKernel kernel;
};

/// The plan and the steps must outlive the launcher. `chains` bounds the memory that it takes.
std::unique_ptr<McmcLauncher> make_gpu_mcmc_launcher(const SamplerPlan& plan, const GpuSteps& steps,
                                                     u64 chains, int device);

}  // namespace tallywalk::kernels
