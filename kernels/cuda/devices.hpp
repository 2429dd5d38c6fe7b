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

class GpuLodging;

/// While it lives, the workers that its thread makes one after another pass on their stream and
/// their memory. Creating those takes longer than a small point of a sweep, and stalls the device.
class GpuThrift {
 public:
  /// `sharers` threads use the device at once.
  explicit GpuThrift(int sharers) : sharers_(sharers), outer_(std::exchange(current(), this)) {}
  GpuThrift(const GpuThrift&) = delete;
  GpuThrift& operator=(const GpuThrift&) = delete;
  ~GpuThrift() { current() = outer_; }

 private:
  friend class GpuStream;

  static GpuThrift*& current() {
    thread_local GpuThrift* innermost = nullptr;
    return innermost;
  }

  int sharers_;
  GpuThrift* outer_;
  std::shared_ptr<GpuLodging> lodging_;
};

}  // namespace tallywalk::kernels
