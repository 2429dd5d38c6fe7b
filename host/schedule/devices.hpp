// Chooses the processors of a run.
#pragma once

#include <vector>

#include "host/schedule/communicator.hpp"
#include "host/schedule/plan.hpp"
#include "tallywalk/options.hpp"

namespace tallywalk {

inline constexpr int max_threads = 4096;

/// The workers of one process.
struct WorkerSlots {
  /// One for each thread. In a sweep several threads drive each GPU, on a stream each.
  std::vector<Device> devices;
  int threads_per_gpu = 1;
  /// Whether a thread keeps a point on its CPU where that takes next to no time.
  bool cpu_if_quick = false;
  /// Roughly how many trajectories keep them all busy.
  std::uint64_t width = 1;
};

Device cpu();

/// Every GPU once, or the CPU once for each thread.
std::vector<Device> choose_devices(const Options& options, bool runs_on_gpu);

/// The ranks of a node share out its GPUs and its cores.
WorkerSlots choose_slots(const Plan& plan, const Options& options, const RankInfo& rank_info);

}  // namespace tallywalk
