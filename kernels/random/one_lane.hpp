// The functions and distributions on one lane, for CUDA kernels and plain host code. It needs no
// standard header.
#pragma once

#if defined(__NVCC__)
#include <curand_philox4x32_x.h>
#define TALLYWALK_CURAND
#endif

#include "../lanes/one_lane.hpp"
#include "family.hpp"
#include "stream.hpp"

namespace tallywalk::kernels::one_lane {
#include "all.inl"
}  // namespace tallywalk::kernels::one_lane
