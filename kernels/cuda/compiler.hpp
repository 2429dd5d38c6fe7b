// Compiles kernels at run time. NVRTC's library is opened only when it is needed.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace tallywalk::kernels {

/// Whether NVRTC's library can be opened.
bool can_compile_kernels();

/// CUDA source that may use every kind's step/one_lane.hpp. It is compiled on first use, and its
/// copies share the result. It is thread-safe, and a failure to compile throws a `RunError`.
class KernelSource {
 public:
  KernelSource() = default;
  explicit KernelSource(std::string text) : shared_(std::make_shared<Shared>()) {
    shared_->text = std::move(text);
  }

  bool empty() const { return shared_ == nullptr; }

  /// PTX for every supported GPU. Only a driver as new as `compiler_version` can load it.
  const std::string& ptx() const { return image(0); }
  /// Machine code for one architecture, such as 90, for any driver of the same major version.
  const std::string& cubin(int architecture) const { return image(architecture); }

  /// NVRTC's version, in the form of `cudaDriverGetVersion`.
  static int compiler_version();
  /// Whether NVRTC can make a cubin for this architecture.
  static bool has_cubin_for(int architecture);

 private:
  struct Shared {
    std::string text;
    std::mutex mutex;
    /// The compiled code for each architecture, where 0 stands for PTX.
    std::map<int, std::string> images;
  };

  const std::string& image(int architecture) const;

  std::shared_ptr<Shared> shared_;
};

}  // namespace tallywalk::kernels
