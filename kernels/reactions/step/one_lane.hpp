// The step of reaction networks on one lane, for the kernel that NVRTC compiles.
#pragma once

#include "../../random/one_lane.hpp"
#include "launch.hpp"

namespace tallywalk::kernels::one_lane {
#include "all.inl"
#if defined(__CUDACC_RTC__)
#include "kernel.inl"
#endif
}  // namespace tallywalk::kernels::one_lane
