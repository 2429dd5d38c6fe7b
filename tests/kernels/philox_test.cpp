#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <set>

#include "config.hpp"
#include "kernels/random/one_lane.hpp"

#if TALLYWALK_CUDA
#include <vector_functions.h>
#define QUALIFIERS static inline
#include <curand_philox4x32_x.h>
#endif

namespace tallywalk::kernels::one_lane {
namespace {

using FourWords = std::array<u32, 4>;

FourWords block_at(const FourWords& counter, u64 key) {
  const auto [a, b, c, d] =
      philox<OneLane>({{counter[0], counter[1], counter[2], counter[3]}}, {key}).word;
  return {a.value, b.value, c.value, d.value};
}

TEST(Philox, StreamsBeginAsCurandInitDoes) {
  EXPECT_EQ(block_at({0, 0, 0, 0}, 0), (FourWords{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(block_at({0, 0, 5, 0}, 1234),
            (FourWords{0xf942741c, 0xb7a11b7a, 0x8b27a0cc, 0xbd95acc8}));
}

#if TALLYWALK_CUDA
TEST(Philox, EqualsCurandOnAnyCounterAndKey) {
  FourWords counter = {1, 2, 3, 4};
  for (int round = 0; round < 1000; ++round) {
    const auto [k0, k1, unused, also_unused] = block_at(counter, 99);
    const uint4 theirs =
        curand_Philox4x32_10({counter[0], counter[1], counter[2], counter[3]}, {k0, k1});
    counter = block_at(counter, u64{k1} << 32 | k0);
    ASSERT_EQ(counter, (FourWords{theirs.x, theirs.y, theirs.z, theirs.w}));
  }
}
#endif

TEST(Philox, SweepPointsShareNoKeyWithNearbySeeds) {
  std::set<u64> keys;
  for (u64 seed = 0; seed < 30; ++seed) {
    keys.insert(stream_key(seed, {}).value);
    for (u64 point = 0; point < 30; ++point) {
      keys.insert(stream_key(seed, {point}).value);
    }
  }
  EXPECT_EQ(keys.size(), 30 * 31);
}

}  // namespace
}  // namespace tallywalk::kernels::one_lane
