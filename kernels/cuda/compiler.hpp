// Compiles kernels at run time. NVRTC's library is opened only when it is needed.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace tallywalk::kernels {

/// Whether NVRTC's library can be opened.
bool can_compile_kernels();

/// CUDA source that may use every kind's step/one_lane.hpp. It is compiled on first use, and
/// recent sources with the same text share the result. It is thread-safe, and a failure to compile
/// throws a `RunError`.
class KernelSource {
 public:
  KernelSource() = default;
  explicit KernelSource(std::string text) {
    // The list is never destroyed, since CUDA may shut down first.
    static auto& recent = *new std::deque<std::shared_ptr<Shared>>;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    const auto same = std::ranges::find(recent, text, &Shared::text);
    if (same != recent.end()) {
      shared_ = *same;
      recent.erase(same);
    } else {
      shared_ = std::make_shared<Shared>();
      shared_->text = std::move(text);
    }
    recent.push_front(shared_);
    recent.resize(std::min(recent.size(), most_kept));
  }

  bool empty() const { return shared_ == nullptr; }

  /// PTX for every supported GPU. Only a driver as new as `compiler_version` can load it.
  const std::string& ptx() const { return image(0); }
  /// Machine code for one architecture, such as 90, for any driver of the same major version.
  const std::string& cubin(int architecture) const { return image(architecture); }

  /// The code as the driver has loaded it for an architecture. The first caller's `load` makes it.
  std::shared_ptr<void> library(int architecture,
                                const std::function<std::shared_ptr<void>()>& load) const {
    const std::lock_guard lock(shared_->loading);
    std::shared_ptr<void>& library = shared_->libraries[architecture];
    return library ? library : library = load();
  }

  /// NVRTC's version, in the form of `cudaDriverGetVersion`.
  static int compiler_version();
  /// Whether NVRTC can make a cubin for this architecture.
  static bool has_cubin_for(int architecture);

 private:
  static constexpr std::size_t most_kept = 64;

  struct Shared {
    std::string text;
    std::mutex mutex;
    /// The compiled code for each architecture, where 0 stands for PTX.
    std::map<int, std::string> images;
    std::mutex loading;
    std::map<int, std::shared_ptr<void>> libraries;
  };

  const std::string& image(int architecture) const;

  std::shared_ptr<Shared> shared_;
};

}  // namespace tallywalk::kernels
