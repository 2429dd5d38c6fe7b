// Prints the CUDA kernel that advances the chains of a plan of formulas.
#pragma once

#include "kernels/mcmc/cuda/launcher.hpp"

namespace tallywalk {

/// Where the `chains` are too few to fill a GPU, this many threads share each one's rows of data.
unsigned threads_per_chain(const kernels::SamplerPlan& plan, std::uint64_t chains);

/// The kernel for a run of so many `chains`.
kernels::GpuSteps print_sampler(const kernels::SamplerPlan& plan, std::uint64_t chains);

}  // namespace tallywalk
