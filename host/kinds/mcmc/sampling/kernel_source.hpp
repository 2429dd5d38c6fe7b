// Prints the CUDA kernel that advances the chains of a plan of formulas.
#pragma once

#include "kernels/mcmc/cuda/launcher.hpp"

namespace tallywalk {

/// The kernel for a run of so many `chains`. Where they are too few to fill a GPU, several threads
/// share each chain's rows of data.
kernels::GpuSteps print_sampler(const kernels::SamplerPlan& plan, std::uint64_t chains);

}  // namespace tallywalk
