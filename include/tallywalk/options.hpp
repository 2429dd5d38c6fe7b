// Where a run executes. Nothing here changes its counts.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tallywalk {

enum class Backend { automatic, cpu, cuda };

/// How many of a run's trajectories or chains are finished. Both are 0 while the run prepares
/// its study or writes its results.
struct Progress {
  std::uint64_t done = 0;
  std::uint64_t total = 0;
};

struct Options {
  /// `automatic` takes the GPUs, if there are any, for work that they would finish sooner.
  Backend backend = Backend::automatic;
  /// CPU threads; 0 means all that the process may use.
  int threads = 0;
  /// Called on the caller's thread about ten times a second. Returning false throws `Cancelled`.
  std::function<bool(const Progress&)> progress = {};
};

/// A processor that can run studies.
struct Device {
  Backend backend = Backend::cpu;
  /// The CUDA device number.
  int index = 0;
  std::string name = {};
};

/// The CPU, then every visible GPU.
std::vector<Device> devices();

}  // namespace tallywalk
