// The steps of real-valued chains on one lane, for CUDA kernels and plain host code.
#pragma once

#include "../../random/one_lane.hpp"
#include "parameters.hpp"

namespace tallywalk::kernels::one_lane {
#include "all.inl"
#if defined(__CUDACC__)
#include "gpu_thread.inl"
#endif
}  // namespace tallywalk::kernels::one_lane
