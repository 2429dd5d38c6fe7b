// A law of starts on a GPU, for the steps that hold a population in a double.
#pragma once

#include "kernels/birth_death/step/real_states.hpp"
#include "kernels/cuda/runtime.cuh"

namespace tallywalk::kernels {

class GpuRealStart {
 public:
  explicit GpuRealStart(const GpuStream& stream) : cuts_(stream), states_(stream) {}

  /// Returns `start` as the device reads it. The first call copies its tables.
  RealStart on_device(const RealStart& start) {
    if (states_.size() == 0) {
      cuts_.upload({start.law.cuts, static_cast<std::size_t>(start.law.size - 1)});
      states_.upload({start.states, static_cast<std::size_t>(start.law.size)});
    }
    return {start.key, {cuts_.data(), start.law.size}, states_.data()};
  }

 private:
  GpuArray<u64> cuts_;
  GpuArray<double> states_;
};

}  // namespace tallywalk::kernels
