// What the benchmarks of the samplers share.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

#include "tallywalk/study.hpp"

namespace tallywalk {

/// A study with `scale` times the work that suits one CPU core.
using StudyAtScale = std::function<Study(std::uint64_t scale)>;

/// Adds NAME/cpu, on one thread in CPU time, and NAME/cuda where there is a GPU. They time sampling
/// alone, and report its events or steps a second.
bool add_sampler(const std::string& name, StudyAtScale study, std::uint64_t gpu_scale = 500);

}  // namespace tallywalk
