// Chances that are too small to sample are found exactly here: by bisection over the words and the
// further bits that give an outcome, or from a stream that is made to give a chosen block.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "kernels/birth_death/step/one_lane.hpp"

namespace tallywalk::kernels::one_lane {
namespace {

using Draw = FineDraw<OneLane>;

Block<OneLane> block_of(u64 first, u64 second) {
  return {{static_cast<u32>(first >> 32), static_cast<u32>(first), static_cast<u32>(second >> 32),
           static_cast<u32>(second)}};
}

/// Returns how many of the numbers under `count` satisfy `holds`, which is true of the first ones.
template <class Holds>
u64 leading(u64 count, Holds holds) {
  u64 low = 0;
  while (low < count) {
    const u64 middle = low + (count - low) / 2;
    holds(middle) ? low = middle + 1 : count = middle;
  }
  return low;
}

/// Returns the chance of an outcome that holds from one end of the line up to some distance, for
/// draws that fell in the tail `falls` times. The words and bits are counted in that order.
template <class Outcome>
double chance_from_end(bool lower_end, int falls, Outcome outcome) {
  if (falls > 0) {
    const u64 more = ~u64{0} >> (fine_tail_bits * (falls - 1));
    const auto half = [&](bool lower, bool reversed) {
      return 0x1p-63 * leading(u64{1} << 62, [&](u64 k) {
               const u64 bits = reversed ? ~(k << 2) : k << 2;
               return outcome(refined_draw(2 * fine_end + (lower ? 0 : 1), block_of(bits, more)));
             });
    };
    return (half(lower_end, false) + half(!lower_end, true)) * fine_span * 0x1p-32 *
           std::ldexp(1, -fine_tail_bits * falls);
  }
  const u64 refined = leading(u64{fine_end} << 48, [&](u64 k) {
    return outcome(refined_draw((lower_end ? 0 : fine_end) + (k >> 48), block_of(k << 16, 0)));
  });
  const u64 plain = leading(0U - first_plain_word, [&](u64 k) {
    return outcome(plain_draw<OneLane>(static_cast<u32>(lower_end ? first_plain_word + k : ~k)));
  });
  // The outcome may reach on into the refined words of the other end.
  const bool whole = plain == 0U - first_plain_word;
  return refined * 0x1p-80 + (plain + (whole ? fine_end : 0)) * 0x1p-32;
}

/// Returns the chance that the event step jumps by `direction` before the time `limit`.
double chance_of_jump(float birth, float death, int direction, double limit) {
  double chance = 0;
  for (int falls = 0; falls <= 5; ++falls) {
    chance += chance_from_end(direction > 0, falls, [&](const Draw& draw) {
      Lane<i32> state = 0;
      Lane<float> elapsed = 0.0F;
      jump<OneLane>(odds_of<OneLane>(birth, death), draw, state, elapsed);
      return state.value == direction && elapsed.value * std::numbers::ln2 < limit;
    });
  }
  return chance;
}

TEST(FineDraws, RareDirectionsAndShortWaitsKeepTheirChances) {
  for (int j = 0; j < 19; ++j) {
    const double rare = std::pow(7.3, -j);
    for (int k = 0; rare * 50 * std::pow(3.7, -k) > 1e-16; ++k) {
      const double limit = 50 * std::pow(3.7, -k);
      const auto rate = static_cast<float>(rare);
      const double either = -std::expm1(-(1.0 + rate) * limit) / (1.0 + rate);
      ASSERT_NEAR(chance_of_jump(rate, 1, +1, limit) / (rate * either), 1, 2e-4) << rare;
      ASSERT_NEAR(chance_of_jump(1, rate, -1, limit) / (rate * either), 1, 2e-4) << rare;
      ASSERT_NEAR(chance_of_jump(1, rate, +1, limit) / either, 1, 2e-4) << rare;
    }
  }
}

TEST(FineDraws, LongWaitsKeepTheirChances) {
  for (int k = 0; k < 92; ++k) {
    const double limit = 1 + 0.37 * k;
    double chance = 0;
    for (int falls = 0; falls <= 5; ++falls) {
      chance += chance_from_end(false, falls, [&](const Draw& draw) {
        return fine_wait(draw, draw.below).value * std::numbers::ln2 > limit;
      });
    }
    ASSERT_NEAR(chance / std::exp(-limit), 1, 1e-3) << limit;
  }
}

TEST(FineDraws, ThinningKeepsTheChancesOfShortWaitsAndLowLevels) {
  for (int k = 0; k < 25; ++k) {
    const double small = 0.1 * std::pow(4.1, -k);
    const auto chance = [](bool lower_end, auto holds) {
      double sum = 0;
      for (int falls = 0; falls <= 1; ++falls) {
        sum += chance_from_end(lower_end, falls, [&](const Draw& draw) {
          return holds(candidate_draw<OneLane>({{draw, draw, draw, draw}}, 0));
        });
      }
      return sum;
    };
    const double early =
        chance(true, [&](auto draw) { return draw.wait.value < small * wait_scale; });
    EXPECT_NEAR(early / -std::expm1(-small), 1, 2e-4);
    EXPECT_NEAR(chance(true, [&](auto draw) { return draw.from_bottom.value < small; }) / small, 1,
                2e-4);
    EXPECT_NEAR(chance(false, [&](auto draw) { return draw.from_top.value < small; }) / small, 1,
                2e-4);
  }
}

TEST(FineDraws, WaitIsWithinItsBoundAndUnbiased) {
  double bias = 0;
  int points = 0;
  for (u64 word = first_plain_word; word < u64{1} << 32; word += 4099, ++points) {
    const Draw draw = plain_draw<OneLane>(static_cast<u32>(word));
    const double exact = -std::log2(1 - draw.below.value * 0x1p-32);
    const double error = fine_wait(draw, draw.below).value - exact;
    ASSERT_LT(std::abs(error), std::min(5e-7 + 0x1p-24 * exact, 4e-5 * exact)) << word;
    bias += error;
  }
  EXPECT_LT(std::abs(bias / points), 5e-8);
}

/// Returns a stream whose next block is `block`, by running Philox backwards under the key 0.
Stream<OneLane> stream_that_gives(Block<OneLane> block) {
  const auto divided = [](u32 product, u32 factor) {
    u32 inverse = factor;
    for (int newton_step = 0; newton_step < 4; ++newton_step) {
      inverse *= 2 - factor * inverse;
    }
    return product * inverse;
  };
  for (u32 round = 10; round-- > 0;) {
    const auto [a, b, c, d] = block.word;
    const u32 first = divided(d.value, 0xD2511F53);
    const u32 third = divided(b.value, 0xCD9E8D57);
    block = {{first, a.value ^ static_cast<u32>(u64{third} * 0xCD9E8D57 >> 32) ^ round * 0x9E3779B9,
              third,
              c.value ^ static_cast<u32>(u64{first} * 0xD2511F53 >> 32) ^ round * 0xBB67AE85}};
  }
  return {block, {}};
}

TEST(FineDraws, OnlyTheWordsThatNeedThemTakeMoreBitsAndEachTakesItsOwn) {
  const Stream<OneLane> stream = stream_that_gives({{0U, first_plain_word, 0U, fine_end}});
  const FineBlock<OneLane> fine = fine_block(stream.counter, stream.key);
  EXPECT_EQ(fine[1].below.value, fine_end);
  for (const Lane<float> distance : {fine[0].below, fine[2].below, fine[3].above}) {
    EXPECT_TRUE(distance.value > 0 && distance.value < 1);
  }
  EXPECT_NE(fine[0].below.value, fine[2].below.value);
}

/// Returns the chance, if under 2^-20, that a draw from the top or bottom of a block is rare.
template <class IsRare>
double chance_of_rare(bool at_top, IsRare is_rare) {
  return 0x1p-80 * leading(u64{1} << 60, [&](u64 k) {
           const u64 flip = at_top ? ~u64{0} : 0;
           Stream<OneLane> stream = stream_that_gives(block_of(k >> 16 ^ flip, k << 48 ^ flip));
           return is_rare(stream);
         });
}

TEST(RareCounts, BothTailsOfAnInversionKeepTheirChances) {
  using V = Lane<double>;
  const auto poisson_above = [](double mean, double count) {
    return chance_of_rare(true, [=](auto& s) { return draw_poisson<V>(s, mean).value > count; });
  };
  for (const double mean : {1e-7, 3e-10, 1e-10, 1e-15}) {
    EXPECT_NEAR(poisson_above(mean, 0) / mean, 1, 1e-4);
  }
  EXPECT_NEAR(poisson_above(1e-7, 1) / 5e-15, 1, 1e-4);
  EXPECT_NEAR(chance_of_rare(false, [](auto& s) { return draw_poisson<V>(s, 34.0).value == 0; }) /
                  std::exp(-34),
              1, 1e-4);
  EXPECT_NEAR(
      chance_of_rare(true, [](auto& s) { return draw_binomial<V>(s, 5.0, 1e-3).value == 5; }) /
          1e-15,
      1, 1e-4);
}

// A gamma variate of a tiny shape is negligible unless log u is within about that shape of 0.
TEST(RareCounts, AGammaVariateOfTinyShapeResolvesItsUniformNearOne) {
  Stream<OneLane> stream = stream_that_gives(block_of(~u64{18'447}, u64{1} << 63));
  stream.counter.word[0] = stream.counter.word[0] - 1U;
  const auto parts = draw_gamma_parts<Lane<double>>(stream, 1e-15, {true});
  EXPECT_NEAR(parts.log_uniform.value, -18'447.5 * 0x1p-64, 1e-20);
}

}  // namespace
}  // namespace tallywalk::kernels::one_lane
