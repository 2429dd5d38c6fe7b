// Checked calls of the CUDA runtime, and owners for what they allocate.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "kernels/cuda/devices.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk::kernels {

/// Clears the thread's last error, which the library shares with its caller.
inline void discard_last_error() {
  static_cast<void>(cudaGetLastError());
}

/// Throws a `DeviceError` unless `status` is success. The error is not left for the caller to find.
inline void check(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) {
    discard_last_error();
    throw DeviceError(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status),
                      "", "--backend cpu runs the same study without the GPU");
  }
}

inline int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "finding the current device");
  return device;
}

inline int device_attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "reading a device's limits");
  return value;
}

/// A stream of the current device, with a cache of freed memory. That memory has been used on this
/// stream alone, so it can be handed out again without waiting.
class GpuMemoryPool {
 public:
  /// `sharers` streams divide the free memory. A `borrowed` stream stays its owner's.
  explicit GpuMemoryPool(int sharers, std::optional<cudaStream_t> borrowed = {})
      : stream_(borrowed.value_or(nullptr)), owned_(!borrowed) {
    std::size_t total = 0;
    check(cudaMemGetInfo(&share_, &total), "measuring free memory");
    share_ /= sharers;
    if (owned_) {
      check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
    }
  }
  GpuMemoryPool(const GpuMemoryPool&) = delete;
  GpuMemoryPool& operator=(const GpuMemoryPool&) = delete;
  ~GpuMemoryPool() {
    clean_up([&] {
      for (const auto& [bytes, memory] : cached_) {
        cudaFree(memory);
      }
      if (owned_) {
        cudaStreamDestroy(stream_);
      }
    });
  }

  int device() const { return device_; }
  cudaStream_t stream() const { return stream_; }
  std::size_t share() const { return share_; }

  void* allocate(std::size_t bytes) {
    bytes = rounded(bytes);
    if (const auto cached = cached_.extract(bytes)) {
      cached_bytes_ -= bytes;
      return cached.mapped();
    }
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), "allocating memory");
    return memory;
  }

  void deallocate(void* memory, std::size_t bytes) {
    bytes = rounded(bytes);
    if (is_caching && cached_bytes_ + bytes <= share_ / 4) {
      cached_.emplace(bytes, memory);
      cached_bytes_ += bytes;
    } else {
      clean_up([&] { cudaFree(memory); });
    }
  }

  /// Whether freed memory is cached, which begins with the pool's second worker. Until then sizes
  /// are exact, so that a memory checker sees every overrun.
  bool is_caching = false;

 private:
  /// Runs `release` on the pool's device, since on a thread without a context any call would create
  /// one on GPU 0. It is called by destructors, which cannot report a failure.
  template <class Release>
  void clean_up(Release release) const noexcept {
    try {
      const DeviceScope scope(device_);
      release();
    } catch (const DeviceError&) {
      discard_last_error();
    }
  }

  /// Rounds up by at most an eighth, so that sizes which differ a little share their memory.
  std::size_t rounded(std::size_t bytes) const {
    const std::size_t step = is_caching ? std::max<std::size_t>(std::bit_floor(bytes) / 8, 256) : 1;
    return (bytes + step - 1) / step * step;
  }

  cudaStream_t stream_;
  bool owned_;
  int device_ = current_device();
  std::size_t share_ = 0;
  std::multimap<std::size_t, void*> cached_;
  std::size_t cached_bytes_ = 0;
};

/// The configuration of a kernel launch.
struct LaunchShape {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
};

/// A stream of one device. While it lives, that device is the thread's current one.
class GpuStream {
 public:
  explicit GpuStream(int device) : device_scope_(std::in_place, device) {
    GpuPoolScope* const pool_scope = GpuPoolScope::current();
    if (pool_scope != nullptr && pool_scope->pool_.use_count() == 1 &&
        pool_scope->pool_->device() == device) {
      pool_ = pool_scope->pool_;
      pool_->is_caching = true;
      return;
    }
    pool_ = std::make_shared<GpuMemoryPool>(pool_scope == nullptr ? 1 : pool_scope->sharers_);
    if (pool_scope != nullptr && !pool_scope->pool_) {
      pool_scope->pool_ = pool_;
    }
  }
  /// Borrows a caller's stream, which belongs to the current device.
  explicit GpuStream(cudaStream_t stream) : pool_(std::make_shared<GpuMemoryPool>(1, stream)) {}
  GpuStream(const GpuStream&) = delete;
  GpuStream& operator=(const GpuStream&) = delete;
  ~GpuStream() = default;

  cudaStream_t get() const { return pool_->stream(); }
  GpuMemoryPool& pool() const { return *pool_; }
  void wait() const { check(cudaStreamSynchronize(get()), "running a kernel"); }

  /// Enqueues a kernel. Unlike `<<<...>>>` with `cudaGetLastError`, this cannot mistake an earlier
  /// error of the library's caller for its own.
  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), const LaunchShape& shape,
              std::type_identity_t<Parameters>... arguments) const {
    launch_untyped(reinterpret_cast<const void*>(kernel), shape, arguments...);
  }

  /// The arguments must have exactly the types of the kernel's parameters.
  template <class... Arguments>
  void launch_untyped(const void* kernel, const LaunchShape& shape, Arguments&... arguments) const {
    void* addresses[] = {static_cast<void*>(&arguments)...};
    check(
        cudaLaunchKernel(kernel, shape.blocks, shape.threads, addresses, shape.shared_bytes, get()),
        "launching a kernel");
  }

  /// Calls `enqueue(stream)`, for code of the caller's that launches with `<<<...>>>`.
  template <class Enqueue>
  void launch_through(Enqueue enqueue) const {
    discard_last_error();
    enqueue(get());
    check(cudaGetLastError(), "launching a kernel");
  }

  int attribute(cudaDeviceAttr which) const { return device_attribute(which, pool_->device()); }

  /// This stream's share of the memory that was free when it was created.
  std::size_t free_bytes() const { return pool_->share(); }

  /// How many blocks of `kernel` the device runs at once.
  template <class Kernel>
  int resident_blocks(Kernel kernel, int threads, std::size_t shared_bytes) const {
    int each = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, shared_bytes),
          "sizing a launch");
    return std::max(each, 1) * attribute(cudaDevAttrMultiProcessorCount);
  }

 private:
  std::optional<DeviceScope> device_scope_;
  std::shared_ptr<GpuMemoryPool> pool_;
};

/// An array on a stream's device. Copies go through that stream.
template <class T>
class GpuArray {
 public:
  explicit GpuArray(const GpuStream& stream) : stream_(stream) {}

  T* data() const { return data_.get(); }
  std::size_t size() const { return size_; }

  /// Leaves the values undefined, and reuses the memory where it is large enough.
  void resize(std::size_t size) {
    if (size > capacity_) {
      data_.reset();
      capacity_ = 0;
      GpuMemoryPool& pool = stream_.pool();
      data_ = {static_cast<T*>(pool.allocate(size * sizeof(T))), {&pool, size * sizeof(T)}};
      capacity_ = size;
    }
    size_ = size;
  }

  void zero() {
    if (size_ > 0) {
      check(cudaMemsetAsync(data(), 0, size_ * sizeof(T), stream_.get()), "clearing memory");
    }
  }

  /// Takes the size and values of `values`, which may be freed on return.
  void upload(std::span<const T> values) {
    resize(values.size());
    copy(data(), values.data(), values.size(), cudaMemcpyHostToDevice);
  }

  /// Waits for the stream, and returns the first `count` values.
  std::vector<T> download(std::size_t count) const {
    std::vector<T> values(count);
    copy(values.data(), data(), count, cudaMemcpyDeviceToHost);
    return values;
  }

 private:
  struct Free {
    GpuMemoryPool* pool;
    std::size_t bytes;

    void operator()(T* memory) const { pool->deallocate(memory, bytes); }
  };

  void copy(T* to, const T* from, std::size_t count, cudaMemcpyKind direction) const {
    if (count > 0) {
      check(cudaMemcpyAsync(to, from, count * sizeof(T), direction, stream_.get()), "copying");
      stream_.wait();
    }
  }

  const GpuStream& stream_;
  std::unique_ptr<T, Free> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace tallywalk::kernels
