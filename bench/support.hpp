// What the benchmarks of the samplers share.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

#include "tallywalk/study.hpp"

namespace tallywalk {

/// A study with `scale` times the work that suits one CPU core.
using StudyAtScale = std::function<Study(std::uint64_t scale)>;

/// Adds NAME/cpu in the process's CPU time, and NAME/cuda by the wall clock where there is a GPU.
bool add_on_each_backend(const std::string& name,
                         std::function<void(benchmark::State&, Backend)> time);

/// Adds such benchmarks for sampling alone, on one thread. They report events or steps a second.
bool add_sampler(const std::string& name, StudyAtScale study, std::uint64_t gpu_scale = 500);

}  // namespace tallywalk
