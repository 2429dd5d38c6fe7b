#include "host/schedule/devices.hpp"

#include <fmt/format.h>
#include <hwy/targets.h>
#include <omp.h>

#include <algorithm>
#include <thread>

#include "kernels/cuda/devices.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

std::vector<Device> as_devices(const kernels::Gpus& gpus) {
  std::vector<Device> found;
  found.reserve(gpus.names.size());
  for (const std::string& name : gpus.names) {
    found.push_back({Backend::cuda, static_cast<int>(found.size()), name});
  }
  return found;
}

/// Empty if the run is to be on the CPU.
std::vector<Device> own_gpus(Backend backend, bool runs_on_gpu, const RankInfo& rank_info) {
  if (backend == Backend::cpu) {
    return {};
  }
  const kernels::Gpus gpus =
      runs_on_gpu ? kernels::find_gpus() : kernels::Gpus{.absence = "this study runs on CPUs only"};
  if (gpus.names.empty() && backend == Backend::cuda) {
    throw DeviceError("the cuda back end has no device: " + gpus.absence, "",
                      "choose the back end auto or cpu");
  }
  std::vector<Device> found = as_devices(gpus);
  const int groups = std::min(rank_info.local_ranks, static_cast<int>(found.size()));
  std::erase_if(found, [&](const Device& gpu) {
    return gpu.index % groups != rank_info.local_rank % groups;
  });
  return found;
}

std::uint64_t own_threads(int asked, const RankInfo& rank_info) {
  if (asked < 0 || asked > max_threads) {
    throw InputError(fmt::format("{} threads were asked for", asked), "",
                     fmt::format("give from 1 to {}", max_threads));
  }
  if (asked > 0 || rank_info.local_ranks == 1) {
    return asked > 0 ? asked : omp_get_max_threads();
  }
  // Ranks that are not bound to cores would each take them all.
  const int share = static_cast<int>(std::thread::hardware_concurrency()) / rank_info.local_ranks;
  return std::clamp(share, 1, omp_get_max_threads());
}

}  // namespace

Device cpu() {
  const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  const std::int64_t best = targets & -targets;
  const char* vectors = best == HWY_AVX3   ? "AVX-512"
                        : best == HWY_AVX2 ? "AVX2"
                        : best == HWY_NEON ? "NEON"
                                           : "one lane";
  return {Backend::cpu, 0, fmt::format("CPU ({})", vectors)};
}

std::vector<Device> devices() {
  std::vector<Device> found = as_devices(kernels::find_gpus());
  found.insert(found.begin(), cpu());
  return found;
}

std::vector<Device> choose_devices(const Options& options, bool runs_on_gpu) {
  const std::uint64_t threads = own_threads(options.threads, {});
  const std::vector<Device> gpus = own_gpus(options.backend, runs_on_gpu, {});
  return gpus.empty() ? std::vector(threads, cpu()) : gpus;
}

WorkerSlots choose_slots(const Plan& plan, const Options& options, const RankInfo& rank_info) {
  constexpr std::uint64_t cpu_width = 1 << 8;
  constexpr std::uint64_t gpu_width = 1 << 18;
  const std::uint64_t threads = own_threads(options.threads, rank_info);
  // Asking a job may itself look for a GPU.
  const bool runs_on_gpu = options.backend != Backend::cpu && plan.exemplar->runs_on_gpu();
  const std::vector<Device> gpus = own_gpus(options.backend, runs_on_gpu, rank_info);
  const std::uint64_t most = std::max<std::uint64_t>(
      1, std::min<std::uint64_t>(plan.goal.count(), max_threads) * plan.points);
  if (gpus.empty()) {
    return {.devices = std::vector(std::min(threads, most), cpu()), .width = threads * cpu_width};
  }
  const std::uint64_t count = std::min(most, std::max(gpus.size(), std::min(threads, plan.points)));
  WorkerSlots slots{.threads_per_gpu = static_cast<int>(divide_up(count, gpus.size())),
                    .cpu_if_quick = options.backend == Backend::automatic && plan.points > 1,
                    .width = gpus.size() * gpu_width};
  for (std::uint64_t thread = 0; thread < count; ++thread) {
    slots.devices.push_back(gpus[thread % gpus.size()]);
  }
  return slots;
}

}  // namespace tallywalk
