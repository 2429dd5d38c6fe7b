// Chooses the processors of a run.
#pragma once

#include <vector>

#include "host/schedule/communicator.hpp"
#include "host/schedule/plan.hpp"
#include "tallywalk/options.hpp"

namespace tallywalk {

/// The worker threads of one process.
struct WorkerSlots {
  /// The device of each thread. In a sweep several threads drive each GPU, on a stream each.
  std::vector<Device> devices;
  int threads_per_gpu = 1;
  /// Whether a thread keeps a point on its CPU where that takes next to no time.
  bool cpu_if_quick = false;
  /// Roughly how many trajectories keep all the devices busy.
  std::uint64_t width = 1;
  /// Says which GPUs could not be used and why, if there are any.
  std::string note = {};
};

Device cpu();

/// Throws a `DeviceError` that says why, unless a GPU is visible.
void require_gpu();

/// Every rank calls this, and those of a node divide its GPUs and cores. A GPU that is busy or too
/// old is left out.
WorkerSlots choose_slots(const Plan& plan, const Options& options, Communicator* ranks);

}  // namespace tallywalk
