// Bundles of vectors against one lane, on every instruction set.
#include <array>
#include <bit>
#include <numeric>

#include "tests/support/instruction_sets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/kernels/lanes_test.cpp"
#include <hwy/foreach_target.h>

#include "kernels/random/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {

using L = CpuLanes<2>;

template <class M>
Block<M> block_of(u32 first) {
  return philox<M>({{M::iota() + first, 7U, M::iota() + (first + 9), 1U}}, {0x123456789abcdef});
}

/// A digest of every operation that treats lanes apart.
template <class M>
On<M, u32> digest(u32 first) {
  static constexpr std::array<float, short_table> floats = {3, 1, 4, 1.5, 9, 2, 6, 5};
  static constexpr std::array<double, 4> doubles = {0.1, 0.2, 0.3, 0.7};
  static constexpr std::array<FloatPair, 4> pairs = {{{1, 2}, {3, 5}, {7, 11}, {13, 17}}};
  const Block<M> block = block_of<M>(first);
  const auto index = convert<i32>(block.word[3] & 3U);
  const auto x = convert<float>(block.word[0]);
  const auto y = convert<float>(convert<i32>(block.word[1]));
  On<M, float> left;
  On<M, float> right;
  gather_pair(pairs.data(), index, left, right);
  const auto single = fma(x / y, left, sqrt(abs(y))) * look_up(floats.data(), 4, index) - right;
  const auto wide = convert<double>(single) / gather(doubles.data(), index);
  const auto picked = select(mask_for<double>(x < y), floor(wide), -wide);
  const auto whole = convert<double>(convert<i64>(picked));
  return bit_cast<u32>(convert<float>(whole)) ^ convert<u32>(bit_cast<u64>(wide) >> 7) ^
         select(block.word[2] <= block.word[1], block.word[2] << 3, -block.word[0]);
}

void expect_same_bits() {
  for (u32 first = 0; first < 1000; first += L::count) {
    std::array<u32, L::count> lanes{};
    store(digest<L>(first), lanes.data());
    for (int k = 0; k < L::count; ++k) {
      ASSERT_EQ(lanes[k], digest<OneLane>(first + k).value) << first + k;
    }
  }
}

void expect_masks_in_lane_order() {
  const auto words = block_of<L>(0).word[0];
  const auto odd = (words & 1U) == 1U;
  std::array<u32, L::count> values{};
  std::array<u32, L::count> ranks{};
  std::array<u32, L::count> packed{};
  store(words, values.data());
  store(rank(odd), ranks.data());
  const int stored = compress_store(words, odd, packed.data());
  u32 seen = 0;
  for (int k = 0; k < L::count; ++k) {
    ASSERT_EQ(bits_of(odd) >> k & 1, values[k] & 1);
    if ((values[k] & 1) != 0) {
      EXPECT_EQ(ranks[k], seen);
      EXPECT_EQ(packed[seen++], values[k]);
    }
  }
  EXPECT_EQ(stored, seen);
  EXPECT_EQ(count(odd), seen);
  EXPECT_EQ(any(odd), seen > 0);
  // The sum stays under 2^31, since GCC's intrinsic adds signed words.
  EXPECT_EQ(sum_of(words >> 8), std::transform_reduce(values.begin(), values.end(), 0U, std::plus(),
                                                      [](u32 value) { return value >> 8; }));
}

}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {

HWY_EXPORT(expect_same_bits);
HWY_EXPORT(expect_masks_in_lane_order);

TEST(Lanes, VectorsGiveTheBitsOfOneLane) {
  on_every_instruction_set([] { HWY_DYNAMIC_DISPATCH(expect_same_bits)(); });
}

TEST(Lanes, MasksFollowTheOrderOfLanes) {
  on_every_instruction_set([] { HWY_DYNAMIC_DISPATCH(expect_masks_in_lane_order)(); });
}

}  // namespace tallywalk::kernels
#endif
