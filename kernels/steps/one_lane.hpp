// The steps on one lane, for CUDA kernels and plain host code. Needs no standard header.
#pragma once

#if defined(__NVCC__)
#include <curand_philox4x32_x.h>
#define TALLYWALK_CURAND
#endif

#include "parameters.hpp"

namespace tallywalk::kernels::one_lane {
#include "all.inl"
#if defined(__CUDACC_RTC__)
#include "../cuda/thinning_kernel.inl"
#endif
}  // namespace tallywalk::kernels::one_lane
