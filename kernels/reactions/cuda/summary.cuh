// Reduces the values of a batch on the device, so that the host handles only sums and bins.
#pragma once

#include "kernels/cuda/runtime.cuh"
#include "kernels/reactions/launcher.hpp"

namespace tallywalk::kernels {

/// The sums of one cell, and the extremes of its histograms. The least state is kept as its
/// complement and the greatest plus one, so that both are maxima and 0 means that there is none.
struct CellSummary {
  ValueSums sums;
  u64 not_low[histogram_kinds];
  u64 end[histogram_kinds];
};

/// Where one histogram's bins lie in the array of all bins. It has no bins if `size` is 0.
struct BinLayout {
  u64 offset;
  i64 first_bin;
  u32 size;
  int shift;
};

class BatchSummary {
 public:
  explicit BatchSummary(const GpuStream& stream) : stream_(stream) {}

  /// Reduces `cells` rows of values, each from the `count` trajectories from number `first` on.
  void reduce(const double* values, std::size_t cells, u64 first, u32 count, ReactionSink& sink);

 private:
  const GpuStream& stream_;
  GpuArray<CellSummary> summaries_{stream_};
  GpuArray<u64> checksums_{stream_};
  GpuArray<BinLayout> layouts_{stream_};
  GpuArray<u32> bins_{stream_};
};

}  // namespace tallywalk::kernels
