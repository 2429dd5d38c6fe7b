#include "host/schedule/devices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>
#include <omp.h>

#include <algorithm>

#include "host/schedule/node.hpp"
#include "host/schedule/thread_team.hpp"
#include "kernels/cuda/devices.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

[[noreturn]] void refuse_cuda(const std::string& reason) {
  throw DeviceError("the cuda back end has no device: " + reason, "",
                    "choose the back end auto or cpu");
}

kernels::Gpus gpus_for(const Plan& plan, Backend backend) {
  if (backend == Backend::cpu) {
    return {};
  }
  return plan.exemplar->runs_on_gpu() ? kernels::find_gpus()
                                      : kernels::Gpus{.absence = "this study runs on CPUs only"};
}

/// The resources of each rank of this node, indexed by local rank. Every rank calls this.
std::vector<RankResources> gather_node(const kernels::Gpus& gpus, Communicator* ranks) {
  if (ranks == nullptr) {
    return {{gpus.identities}};
  }
  Words own;
  append_list(own, gpus.identities);
  append_list(own, affinity_mask());
  std::vector<RankResources> node;
  for (const Words& message : ranks->gather_on_node(own)) {
    WordReader words(message);
    const auto visible = words.list();
    const auto cpus = words.list();
    node.push_back({{visible.begin(), visible.end()}, {cpus.begin(), cpus.end()}});
  }
  return node;
}

/// Opens the GPUs with these numbers. Returns those that work, and adds the others to `faults`.
std::vector<Device> open_gpus(const kernels::Gpus& gpus, const std::vector<int>& numbers,
                              std::vector<std::string>& faults) {
  // Creating a context takes a fraction of a second, so each GPU gets a thread.
  std::vector<std::string> reasons(numbers.size());
  ThreadTeam().run(static_cast<int>(numbers.size()), [&](int thread, int team_size) {
    for (std::size_t k = thread; k < numbers.size(); k += team_size) {
      reasons[k] = kernels::why_unusable(numbers[k]);
    }
  });
  std::vector<Device> usable;
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const std::string& name = gpus.names[numbers[k]];
    if (reasons[k].empty()) {
      usable.push_back({Backend::cuda, numbers[k], name});
    } else {
      faults.push_back(fmt::format("GPU {} ({}) is not used: {}", numbers[k], name, reasons[k]));
    }
  }
  return usable;
}

/// Opens a rank's own GPUs or, if none of them works, the first other visible one that does.
std::vector<Device> usable_gpus(const kernels::Gpus& gpus, const std::vector<int>& own,
                                std::vector<std::string>& faults) {
  std::vector<Device> usable = open_gpus(gpus, own, faults);
  const auto count = static_cast<int>(gpus.names.size());
  for (int step = 1; usable.empty() && step < count; ++step) {
    if (const int number = (own.front() + step) % count; std::ranges::count(own, number) == 0) {
      usable = open_gpus(gpus, {number}, faults);
    }
  }
  return usable;
}

/// Unless a number was asked for, a rank takes a thread for each core of its share.
int threads_of_rank(int asked, const std::vector<RankResources>& node, int local_rank) {
  const int most = thread_count(asked);
  if (asked > 0 || node.size() == 1) {
    return most;
  }
  // OMP_PROC_BIND narrows this thread's mask, but not the count of the process's cores.
  const double cores = omp_get_num_procs() * cpu_share_of_rank(node, local_rank);
  constexpr double rounding = 1e-6;
  return std::clamp(static_cast<int>(cores + rounding), 1, most);
}

WorkerSlots make_slots(const Plan& plan, Backend backend, std::uint64_t threads,
                       const std::vector<Device>& gpus) {
  constexpr std::uint64_t cpu_width = 1 << 8;
  constexpr std::uint64_t gpu_width = 1 << 18;
  const std::uint64_t most = std::max<std::uint64_t>(
      1, std::min<std::uint64_t>(plan.goal.count(), max_threads) * plan.points);
  if (gpus.empty()) {
    return {.devices = std::vector(std::min(threads, most), cpu()), .width = threads * cpu_width};
  }
  const std::uint64_t count = std::min(most, std::max(gpus.size(), std::min(threads, plan.points)));
  WorkerSlots slots{.threads_per_gpu = static_cast<int>(divide_up(count, gpus.size())),
                    .cpu_if_quick = backend == Backend::automatic && plan.points > 1,
                    .width = gpus.size() * gpu_width};
  for (std::uint64_t thread = 0; thread < count; ++thread) {
    slots.devices.push_back(gpus[thread % gpus.size()]);
  }
  return slots;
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
  const FloatingPointScope scope;
  std::vector<Device> found = {cpu()};
  for (int number = 0; const std::string& name : kernels::find_gpus().names) {
    found.push_back({Backend::cuda, number++, name});
  }
  return found;
}

void require_gpu() {
  if (const kernels::Gpus gpus = kernels::find_gpus(); gpus.names.empty()) {
    refuse_cuda(gpus.absence);
  }
}

WorkerSlots choose_slots(const Plan& plan, const Options& options, Communicator* ranks) {
  kernels::Gpus visible;
  run_collectively(ranks, [&] { visible = gpus_for(plan, options.backend); });
  const std::vector<RankResources> node = gather_node(visible, ranks);
  const int local_rank = rank_info_of(ranks).local_rank;
  WorkerSlots slots;
  run_collectively(ranks, [&] {
    const int threads = threads_of_rank(options.threads, node, local_rank);
    std::vector<std::string> faults;
    const std::vector<Device> gpus = usable_gpus(visible, gpus_of_rank(node, local_rank), faults);
    const std::string reasons = fmt::format("{}", fmt::join(faults, "; "));
    if (gpus.empty() && options.backend == Backend::cuda) {
      refuse_cuda(faults.empty() ? visible.absence : reasons);
    }
    slots = make_slots(plan, options.backend, threads, gpus);
    slots.note = visible.driver_fails ? "no GPU is used: " + visible.absence : reasons;
  });
  return slots;
}

}  // namespace tallywalk
