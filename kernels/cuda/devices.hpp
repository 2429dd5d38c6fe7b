// Finds the GPUs, and lets a thread hold on to one.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace tallywalk::kernels {

struct Gpus {
  /// By device number.
  std::vector<std::string> names;
  /// Why there are none.
  std::string absence;
};

Gpus find_gpus();

class GpuMemoryPool;

/// While it lives, the workers that its thread makes one after another pass on their stream and
/// their memory. Creating those takes longer than a small point of a sweep, and stalls the device.
class GpuPoolScope {
 public:
  /// `sharers` threads use the device at once.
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
