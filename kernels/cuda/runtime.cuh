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
#include <vector>

#include "kernels/cuda/devices.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk::kernels {

/// Throws a `DeviceError` unless `status` is success.
inline void check(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) {
    throw DeviceError(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status),
                      "", "--backend cpu runs the same study without the GPU");
  }
}

/// A stream of the current device, and memory that has been used on that stream alone, so that it
/// can be handed out again without waiting.
class GpuMemoryPool {
 public:
  /// `sharers` streams divide the free memory. A `borrowed` stream stays its owner's.
  explicit GpuMemoryPool(int sharers, std::optional<cudaStream_t> borrowed = {})
      : stream_(borrowed.value_or(nullptr)), owned_(!borrowed) {
    check(cudaGetDevice(&device_), "finding the current device");
    std::size_t total = 0;
    check(cudaMemGetInfo(&share_, &total), "measuring free memory");
    share_ /= sharers;
    if (owned_) {
      check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
    }
  }
  GpuMemoryPool(const GpuMemoryPool&) = delete;
  GpuMemoryPool& operator=(const GpuMemoryPool&) = delete;
  // A failure here has no one left to hear it.
  ~GpuMemoryPool() {
    for (const auto& [bytes, memory] : spares_) {
      cudaFree(memory);
    }
    if (owned_) {
      cudaStreamDestroy(stream_);
    }
  }

  int device() const { return device_; }
  cudaStream_t stream() const { return stream_; }
  std::size_t share() const { return share_; }

  void* allocate(std::size_t bytes) {
    bytes = rounded(bytes);
    if (const auto spare = spares_.extract(bytes)) {
      spare_bytes_ -= bytes;
      return spare.mapped();
    }
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), "allocating memory");
    return memory;
  }

  void give_back(void* memory, std::size_t bytes) {
    bytes = rounded(bytes);
    if (keeps_spares && spare_bytes_ + bytes <= share_ / 4) {
      spares_.emplace(bytes, memory);
      spare_bytes_ += bytes;
    } else {
      cudaFree(memory);
    }
  }

  /// Set once a second worker has come. Until then sizes are exact, so that a memory checker sees
  /// every overrun.
  bool keeps_spares = false;

 private:
  /// Up by at most an eighth, so that sizes which differ a little share their memory.
  std::size_t rounded(std::size_t bytes) const {
    const std::size_t step =
        keeps_spares ? std::max<std::size_t>(std::bit_floor(bytes) / 8, 256) : 1;
    return (bytes + step - 1) / step * step;
  }

  cudaStream_t stream_;
  bool owned_;
  int device_ = 0;
  std::size_t share_ = 0;
  std::multimap<std::size_t, void*> spares_;
  std::size_t spare_bytes_ = 0;
};

/// A stream of one device. While it lives, that device is the thread's current one.
class GpuStream {
 public:
  explicit GpuStream(int device) {
    check(cudaGetDevice(&previous_.emplace()), "finding the current device");
    check(cudaSetDevice(device), "choosing a device");
    GpuPoolScope* const pool_scope = GpuPoolScope::current();
    if (pool_scope != nullptr && pool_scope->pool_.use_count() == 1 &&
        pool_scope->pool_->device() == device) {
      pool_ = pool_scope->pool_;
      pool_->keeps_spares = true;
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
  ~GpuStream() {
    pool_.reset();
    if (previous_) {
      cudaSetDevice(*previous_);
    }
  }

  cudaStream_t get() const { return pool_->stream(); }
  GpuMemoryPool& pool() const { return *pool_; }
  void wait() const { check(cudaStreamSynchronize(get()), "running a kernel"); }

  int attribute(cudaDeviceAttr which) const {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, pool_->device()), "reading a device's limits");
    return value;
  }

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
  std::optional<int> previous_;
  std::shared_ptr<GpuMemoryPool> pool_;
};

/// An array on a stream's device. Copies go through that stream.
template <class T>
class GpuArray {
 public:
  explicit GpuArray(const GpuStream& stream) : stream_(stream) {}

  T* data() const { return data_.get(); }
  std::size_t size() const { return size_; }

  /// Keeps the memory, but not the values, where it is large enough.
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

  /// The first `count` values, once the stream's work is done.
  std::vector<T> download(std::size_t count) const {
    std::vector<T> values(count);
    copy(values.data(), data(), count, cudaMemcpyDeviceToHost);
    return values;
  }

 private:
  struct Free {
    GpuMemoryPool* pool;
    std::size_t bytes;

    void operator()(T* memory) const { pool->give_back(memory, bytes); }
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
