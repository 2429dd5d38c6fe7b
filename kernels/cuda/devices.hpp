// Finds the GPUs, and lets a thread use one without disturbing its caller's choice.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tallywalk::kernels {

/// The GPUs that this process can see. Each list is indexed by device number.
struct Gpus {
  std::vector<std::string> names;
  /// Hashes of the UUIDs, which identify a GPU across processes that number it differently.
  std::vector<std::uint64_t> identities;
  /// Why there are none.
  std::string absence;
  /// Whether the driver or a library is at fault, so that the machine may well have GPUs.
  bool is_faulty = false;
};

/// Creates no context on any GPU.
Gpus find_gpus();

/// Opens a GPU, and returns why it cannot run this build's kernels now, or "" if it can.
std::string why_unusable(int device);

/// Makes a GPU the thread's current one while it lives, and then restores the thread's context.
/// Inside another scope for the same GPU it does nothing.
class DeviceScope {
 public:
  /// Throws a `DeviceError` if the GPU cannot be opened.
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();  // NOLINT(performance-trivially-destructible): it is trivial only without CUDA.

 private:
  /// The GPU of the enclosing scope, or -1. It is empty if this scope does nothing.
  std::optional<int> outer_device_;
  int previous_device_ = 0;
  void* previous_context_ = nullptr;
};

class GpuMemoryPool;

/// While it lives, the workers that its thread makes one after another share one stream and memory
/// pool. Creating those takes longer than a small point of a sweep, and stalls the device.
class GpuPoolScope {
 public:
  /// `sharers` is the number of threads that use the device at once.
  explicit GpuPoolScope(int sharers) : sharers_(sharers), outer_(std::exchange(current(), this)) {}
  GpuPoolScope(const GpuPoolScope&) = delete;
  GpuPoolScope& operator=(const GpuPoolScope&) = delete;
  ~GpuPoolScope() { current() = outer_; }

 private:
  friend class GpuStream;

  static GpuPoolScope*& current() {
    thread_local GpuPoolScope* innermost = nullptr;
    return innermost;
  }

  int sharers_;
  GpuPoolScope* outer_;
  std::shared_ptr<GpuMemoryPool> pool_;
};

}  // namespace tallywalk::kernels
