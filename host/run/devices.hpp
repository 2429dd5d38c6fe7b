// Chooses the processors of a run.
#pragma once

#include <vector>

#include "tallywalk/options.hpp"

namespace tallywalk {

inline constexpr int max_threads = 4096;

/// One entry for each worker: every GPU once, or the CPU once for each thread.
std::vector<Device> choose_devices(const Options& options, bool runs_on_gpu);

}  // namespace tallywalk
