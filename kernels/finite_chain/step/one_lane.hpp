// The steps of finite chains on one lane, for CUDA kernels and plain host code.
#pragma once

#include "../../random/one_lane.hpp"
#include "parameters.hpp"

namespace tallywalk::kernels::one_lane {
#include "step.inl"
}  // namespace tallywalk::kernels::one_lane
