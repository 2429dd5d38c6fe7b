// Finds the threads and GPUs that a run may use.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "host/schedule/communicator.hpp"
#include "host/schedule/plan.hpp"
#include "tallywalk/options.hpp"

namespace tallywalk {

struct UsableGpus {
  std::vector<Device> devices = {};
  /// Says which GPUs could not be used and why, if there are any.
  std::string note = {};
};

/// A rank's GPUs. They are opened when work first needs them, since CUDA is slow to start. It is
/// thread-safe.
class LazyGpus {
 public:
  explicit LazyGpus(std::function<UsableGpus()> open) : open_(std::move(open)) {}

  /// Opens the GPUs, or waits for the thread that is opening them.
  const UsableGpus& get();
  bool is_opening() const { return has_begun_ && !is_open_; }
  bool is_open() const { return is_open_; }

 private:
  std::function<UsableGpus()> open_;
  std::mutex mutex_;
  UsableGpus gpus_;
  std::atomic<bool> has_begun_ = false;
  std::atomic<bool> is_open_ = false;
};

/// What one rank has for a run.
struct Processors {
  /// The number of worker threads to start. More are added if the GPUs outnumber them.
  int threads = 1;
  /// The cores of rank 0's node that the run may use, whatever its threads and ranks.
  int cores = 1;
  int ranks = 1;
  /// Roughly how many trajectories keep the rank busy.
  std::uint64_t width = 1;
  /// It is null where the run keeps to the CPU.
  std::shared_ptr<LazyGpus> gpus = {};
};

Device cpu();

/// Throws a `DeviceError` that says why, unless a GPU is visible.
void require_gpu();

/// Every rank calls this, and those of a node divide its GPUs and cores. A GPU that is busy or too
/// old is left out. With `Backend::automatic`, a process that runs alone does not start CUDA here.
Processors find_processors(const Plan& plan, const Options& options, Communicator* ranks);

}  // namespace tallywalk
