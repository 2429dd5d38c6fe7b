#include "host/run/devices.hpp"

#include <fmt/format.h>
#include <hwy/targets.h>
#include <omp.h>

#include "kernels/cuda/devices.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

Device cpu() {
  const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  const std::int64_t best = targets & -targets;
  const char* vectors = best == HWY_AVX3   ? "AVX-512"
                        : best == HWY_AVX2 ? "AVX2"
                        : best == HWY_NEON ? "NEON"
                                           : "one lane";
  return {Backend::cpu, 0, fmt::format("CPU ({})", vectors)};
}

std::vector<Device> as_devices(const kernels::Gpus& gpus) {
  std::vector<Device> found;
  found.reserve(gpus.names.size());
  for (const std::string& name : gpus.names) {
    found.push_back({Backend::cuda, static_cast<int>(found.size()), name});
  }
  return found;
}

}  // namespace

std::vector<Device> devices() {
  std::vector<Device> found = as_devices(kernels::find_gpus());
  found.insert(found.begin(), cpu());
  return found;
}

std::vector<Device> choose_devices(const Options& options, bool runs_on_gpu) {
  if (options.threads < 0 || options.threads > max_threads) {
    throw InputError(fmt::format("{} threads were asked for", options.threads), "",
                     fmt::format("give from 1 to {}", max_threads));
  }
  if (options.backend != Backend::cpu) {
    const kernels::Gpus gpus = runs_on_gpu
                                   ? kernels::find_gpus()
                                   : kernels::Gpus{.absence = "this study runs on CPUs only"};
    if (!gpus.names.empty()) {
      return as_devices(gpus);
    }
    if (options.backend == Backend::cuda) {
      throw RunError("the cuda back end has no device: " + gpus.absence, "",
                     "choose the back end auto or cpu");
    }
  }
  return std::vector(options.threads > 0 ? options.threads : omp_get_max_threads(), cpu());
}

}  // namespace tallywalk
