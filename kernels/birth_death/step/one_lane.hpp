// The steps of birth-death processes on one lane, for CUDA kernels and plain host code.
#pragma once

#include "../../random/one_lane.hpp"
#include "parameters.hpp"

namespace tallywalk::kernels::one_lane {
#include "all.inl"
#if defined(__CUDACC__)
#include "thinning_kernel.inl"
#include "trajectory_kernel.inl"
#endif
}  // namespace tallywalk::kernels::one_lane
