// Names the random streams. Trajectory k under a key reads cuRAND's curand_init(key, k, 0).
#pragma once

#include "../lanes/types.hpp"

namespace tallywalk::kernels {

/// The key of Philox4x32-10: a study's seed, or a sweep point's own key.
struct StreamKey {
  u64 value = 0;
};

/// The top 8 bits of a block's number, which keep the uses of one stream apart. A purpose is under
/// 32, because `fine_block` keeps the top three bits for itself.
enum class Purpose : u32 {
  steps = 0,
  start = 1,
  pilot = 2,
  sweep_point = 3,
  refinement = 8,
  acceptance = 10,
  statements = 11,
  time_step = 12
};

/// The high word of the block numbers of a purpose.
TALLYWALK_INLINE constexpr u32 first_block_high(Purpose purpose) {
  return static_cast<u32>(purpose) << 24;
}

/// A law of starts. 64 random bits pick entry k if exactly k of the `size - 1` cuts are at or below
/// them.
struct StartCuts {
  const u64* cuts = nullptr;
  i32 size = 1;
};

/// The number of a point in a sweep, or none.
struct SweepPoint {
  static constexpr u64 none = ~u64{0};
  u64 index = none;
};

}  // namespace tallywalk::kernels
