#include "host/schedule/devices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>
#include <omp.h>

#include <algorithm>
#include <set>

#include "host/schedule/node.hpp"
#include "host/schedule/thread_team.hpp"
#include "kernels/cuda/compiler.hpp"
#include "kernels/cuda/devices.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/floating_point.hpp"

namespace tallywalk {
namespace {

[[noreturn]] void refuse_cuda(const std::string& reason) {
  throw DeviceError("the cuda back end has no device: " + reason, "",
                    "choose the back end auto or cpu");
}

/// The visible GPUs, or none if they could not run the job.
kernels::Gpus gpus_for(const Job& job) {
  if (!job.runs_on_gpu()) {
    return {.absence = "this study runs on CPUs only"};
  }
  kernels::Gpus gpus = kernels::find_gpus();
  if (!gpus.names.empty() && job.compile_seconds() > 0 && !kernels::can_compile_kernels()) {
    return {.absence = "this study needs NVRTC, whose library libnvrtc is not in LD_LIBRARY_PATH",
            .is_faulty = true};
  }
  return gpus;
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
  ThreadTeam team;
  team.run(1, [&](int /*thread*/, int /*team_size*/) {
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      team.add([&, k] { reasons[k] = kernels::why_unusable(numbers[k]); });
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
UsableGpus usable_gpus(const kernels::Gpus& gpus, const std::vector<int>& own) {
  std::vector<std::string> faults;
  std::vector<Device> usable = open_gpus(gpus, own, faults);
  const auto count = static_cast<int>(gpus.names.size());
  for (int step = 1; usable.empty() && step < count; ++step) {
    if (const int number = (own.front() + step) % count; std::ranges::count(own, number) == 0) {
      usable = open_gpus(gpus, {number}, faults);
    }
  }
  return {usable, gpus.is_faulty ? "no GPU is used: " + gpus.absence
                                 : fmt::format("{}", fmt::join(faults, "; "))};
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

/// The number of cores that any rank of the node may use.
std::uint64_t cores_of_node(const std::vector<RankResources>& node) {
  std::set<std::uint64_t> cores;
  for (const RankResources& rank : node) {
    cores.insert(rank.cpus.begin(), rank.cpus.end());
  }
  return std::max<std::uint64_t>(cores.size(), omp_get_num_procs());
}

/// Opens the GPUs of a run that may not fall back on the CPU.
void insist_on(LazyGpus& gpus, const kernels::Gpus& visible) {
  if (gpus.get().devices.empty()) {
    refuse_cuda(visible.names.empty() ? visible.absence : gpus.get().note);
  }
}

}  // namespace

const UsableGpus& LazyGpus::get() {
  if (!is_open_) {
    has_begun_ = true;
    const std::lock_guard lock(mutex_);
    if (!is_open_) {
      gpus_ = open_();
      is_open_ = true;
    }
  }
  return gpus_;
}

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

Processors find_processors(const Plan& plan, const Options& options, Communicator* ranks) {
  constexpr std::uint64_t cpu_width = 1 << 8;
  constexpr std::uint64_t gpu_width = 1 << 18;
  const RankInfo rank_info = rank_info_of(ranks);
  // Ranks must list their GPUs to divide them, which they can do only together.
  const bool lists_now = options.backend == Backend::cuda ||
                         (options.backend == Backend::automatic && rank_info.ranks > 1);
  kernels::Gpus visible;
  run_collectively(ranks, [&] { visible = lists_now ? gpus_for(*plan.exemplar) : visible; });
  const std::vector<RankResources> node = gather_node(visible, ranks);
  const std::vector<int> own = gpus_of_rank(node, rank_info.local_rank);
  Processors found{.cores = static_cast<int>(broadcast(ranks, {cores_of_node(node)}).front()),
                   .ranks = rank_info.ranks};
  if (lists_now) {
    found.gpus = std::make_shared<LazyGpus>([=] { return usable_gpus(visible, own); });
  } else if (options.backend == Backend::automatic) {
    found.gpus = std::make_shared<LazyGpus>([job = plan.exemplar] {
      const kernels::Gpus all = gpus_for(*job);
      return usable_gpus(all, gpus_of_rank({{all.identities}}, 0));
    });
  }
  run_collectively(ranks, [&] {
    const std::uint64_t threads = threads_of_rank(options.threads, node, rank_info.local_rank);
    std::uint64_t useful = std::min<std::uint64_t>(plan.goal.count(), max_threads) * plan.points;
    if (options.backend == Backend::cuda) {
      insist_on(*found.gpus, visible);
      useful = std::min(useful, plan.points);
    }
    found.threads = static_cast<int>(std::clamp<std::uint64_t>(useful, 1, threads));
    found.width = own.empty() ? threads * cpu_width : own.size() * gpu_width;
  });
  return found;
}

}  // namespace tallywalk
