// The populations of a batch on a GPU: how they start, and how they are counted.
#pragma once

#include "kernels/birth_death/batch.hpp"
#include "kernels/cuda/reduce.cuh"

namespace tallywalk::kernels {

inline constexpr u32 batch_threads = 256;

class GpuPopulations {
 public:
  GpuPopulations(int device, const BatchStart& start);

  const GpuStream& stream() const { return stream_; }
  u32 width() const { return width_; }
  u32 capacity() const { return capacity_; }
  /// Returns the low word of the first trajectory's number.
  u32 first() const { return first_; }
  u32 size() const { return static_cast<u32>(states_.size()); }
  double* states() const { return states_.data(); }
  /// Returns the grid size for a kernel whose threads stride over the batch.
  u32 blocks() const { return (std::min(size(), width_) + batch_threads - 1) / batch_threads; }

  void begin(u64 first, u32 count);
  std::span<const CountedState> count_states();

 private:
  GpuStream stream_;
  BatchStart start_;
  u32 width_;
  u32 capacity_;
  u32 first_ = 0;
  GpuArray<u64> cuts_{stream_};
  GpuArray<double> start_states_{stream_};
  GpuArray<double> states_{stream_};
  GpuArray<Counter> extremes_{stream_};
  GpuArray<Counter> counters_{stream_};
  std::vector<CountedState> list_;
};

/// The part of a `Batch` that does not depend on its method.
template <class Interface>
class GpuBatch : public Interface {
 public:
  GpuBatch(int device, const BatchStart& start) : populations_(device, start) {}

  u32 width() const override { return populations_.width(); }
  u32 capacity() const override { return populations_.capacity(); }
  void begin(u64 first, u32 count) override { populations_.begin(first, count); }
  std::span<const CountedState> count_states() override { return populations_.count_states(); }

 protected:
  GpuPopulations populations_;
};

}  // namespace tallywalk::kernels
