// Checked calls of the CUDA runtime, and owners for what they allocate.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tallywalk/errors.hpp"

namespace tallywalk::kernels {

/// Throws a `DeviceError` unless `status` is success.
inline void check(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) {
    throw DeviceError(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status),
                      "", "--backend cpu runs the same study without the GPU");
  }
}

/// A stream of one device. While it lives, that device is the thread's current one.
class GpuStream {
 public:
  explicit GpuStream(int device) : device_(device) {
    check(cudaGetDevice(&previous_), "finding the current device");
    check(cudaSetDevice(device), "choosing a device");
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
  }
  /// Borrows a caller's stream, which belongs to the current device.
  explicit GpuStream(cudaStream_t stream) : stream_(stream), owned_(false) {
    check(cudaGetDevice(&device_), "finding the current device");
  }
  GpuStream(const GpuStream&) = delete;
  GpuStream& operator=(const GpuStream&) = delete;
  // A failure here has no one left to hear it.
  ~GpuStream() {
    if (owned_) {
      cudaStreamDestroy(stream_);
      cudaSetDevice(previous_);
    }
  }

  cudaStream_t get() const { return stream_; }
  void wait() const { check(cudaStreamSynchronize(stream_), "running a kernel"); }

  int attribute(cudaDeviceAttr which) const {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device_), "reading a device's limits");
    return value;
  }

  std::size_t free_bytes() const {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "measuring free memory");
    return free;
  }

  /// How many blocks of `kernel` the device runs at once.
  template <class Kernel>
  int resident_blocks(Kernel kernel, int threads, std::size_t shared_bytes) const {
    int each = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, shared_bytes),
          "sizing a launch");
    return std::max(each, 1) * attribute(cudaDevAttrMultiProcessorCount);
  }

 private:
  int device_ = 0;
  int previous_ = 0;
  cudaStream_t stream_ = nullptr;
  bool owned_ = true;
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
      T* memory = nullptr;
      check(cudaMalloc(&memory, size * sizeof(T)), "allocating memory");
      data_.reset(memory);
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
    void operator()(T* memory) const { cudaFree(memory); }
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
