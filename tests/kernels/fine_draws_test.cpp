// Chances that are too small to sample are found exactly here: by bisection over the words and the
// further bits that give an outcome, or from a stream that is made to give a chosen block.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/birth_death/step/one_lane.hpp"

namespace tallywalk::kernels::one_lane {
namespace {

using Uniform = FineUniform<OneLane>;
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

/// Returns the chance of an outcome that holds from one end of the line up to some distance, short
/// of the other end.
template <class Outcome>
double chance_from_end(bool lower_end, Outcome outcome) {
  const u64 refined = leading(u64{fine_end} << 48, [&](u64 k) {
    return outcome(refined_uniform((lower_end ? 0 : fine_end) + (k >> 48), block_of(k << 16, 0)));
  });
  const u64 plain = leading(0U - 2 * fine_end, [&](u64 k) {
    return outcome(plain_uniform<OneLane>(static_cast<u32>(lower_end ? 2 * fine_end + k : ~k)));
  });
  return refined * 0x1p-80 + plain * 0x1p-32;
}

/// Returns the chance that one draw of the event step jumps by `direction` before the time `limit`.
double chance_in_one_draw(float birth, float death, int direction, double limit) {
  return chance_from_end(direction > 0, [&](const Uniform& draw) {
    Lane<float> elapsed = 0.0F;
    return jump<OneLane>(odds_of<OneLane>(birth, death), draw, elapsed).value == direction &&
           elapsed.value * std::numbers::ln2 < limit;
  });
}

/// The draws that give no event all give the same wait.
struct NoEvent {
  double chance;
  double wait;
};

NoEvent no_event(float birth, float death) {
  const Odds<OneLane> odds = odds_of<OneLane>(birth, death);
  const double ever = std::numeric_limits<double>::infinity();
  return {
      1 - chance_in_one_draw(birth, death, +1, ever) - chance_in_one_draw(birth, death, -1, ever),
      (wait_at(Lane<float>(longest_position)) * odds.mean_wait).value * std::numbers::ln2};
}

/// Returns the chance that the event step's next jump is by `direction`, before the time `limit`.
double chance_of_jump(float birth, float death, int direction, double limit) {
  const NoEvent none = no_event(birth, death);
  double chance = 0;
  for (int draws = 0; draws * none.wait < limit; ++draws) {
    chance += std::pow(none.chance, draws) *
              chance_in_one_draw(birth, death, direction, limit - draws * none.wait);
  }
  return chance;
}

/// Returns the chance that the event step makes no jump before the time `limit`.
double chance_of_no_jump(float birth, float death, double limit) {
  const NoEvent none = no_event(birth, death);
  const double draws = std::floor(limit / none.wait);
  const double rest = limit - draws * none.wait;
  return std::pow(none.chance, draws) * (1 - chance_in_one_draw(birth, death, +1, rest) -
                                         chance_in_one_draw(birth, death, -1, rest));
}

/// The same as `chance_from_end` at the upper end, for whole waits that fell in the tail `falls`
/// times.
template <class Outcome>
double chance_of_whole_wait(int falls, Outcome outcome) {
  if (falls > 0) {
    const u64 more = ~u64{0} >> (fine_tail_bits * (falls - 1));
    const auto half = [&](bool lower) {
      return 0x1p-63 * leading(u64{1} << 62, [&](u64 k) {
               const u64 bits = lower ? ~(k << 2) : k << 2;
               return outcome(refined_draw(2 * fine_end + (lower ? 0 : 1), block_of(bits, more)));
             });
    };
    return (half(false) + half(true)) * fine_span * 0x1p-32 *
           std::ldexp(1, -fine_tail_bits * falls);
  }
  const u64 refined = leading(u64{fine_end} << 48, [&](u64 k) {
    return outcome(refined_draw(fine_end + (k >> 48), block_of(k << 16, 0)));
  });
  const u64 plain = leading(0U - first_plain_word, [&](u64 k) {
    return outcome(plain_draw<OneLane>(static_cast<u32>(~k)));
  });
  return refined * 0x1p-80 + plain * 0x1p-32;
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

// The error of 3e-5 for each factor of 128 is the spacing of floats near 2^32.
TEST(FineDraws, LongWaitsKeepTheirChancesWhateverTheRates) {
  for (int j = 0; j < 60; ++j) {
    const float birth = 0.013F * static_cast<float>(1 + j * j);
    const float death = j == 0 ? 0 : 7.7F / static_cast<float>(j);
    for (int k = 0; k < 92; ++k) {
      const double means = 1 + 0.37 * k;
      const double chance = chance_of_no_jump(birth, death, means / (double{birth} + death));
      ASSERT_NEAR(chance / std::exp(-means), 1, 3e-5 * std::ceil(means / std::log(128)))
          << birth << " " << death << " " << means;
    }
  }
}

TEST(FineDraws, WholeWaitsKeepTheirChances) {
  for (int k = 0; k < 92; ++k) {
    const double limit = 1 + 0.37 * k;
    double chance = 0;
    for (int falls = 0; falls <= 5; ++falls) {
      chance += chance_of_whole_wait(falls, [&](const Draw& draw) {
        return fine_wait(draw, draw.below).value * std::numbers::ln2 > limit;
      });
    }
    ASSERT_NEAR(chance / std::exp(-limit), 1, 1e-3) << limit;
  }
}

TEST(FineDraws, ThinningKeepsTheChancesOfShortWaitsAndLowLevels) {
  const auto chance = [](bool lower_end, auto holds) {
    return chance_from_end(lower_end, [&](const Uniform& draw) {
      const Uniform ordinary = {0x1p31F, 0x1p31F};
      return holds(candidate_draw<OneLane>({{draw, ordinary}}, 0),
                   candidate_draw<OneLane>({{ordinary, draw}}, 0));
    });
  };
  for (int k = 0; k < 25; ++k) {
    const double small = 0.1 * std::pow(4.1, -k);
    const double early =
        chance(true, [&](auto draw, auto) { return draw.wait.value < small * wait_scale; });
    EXPECT_NEAR(early / -std::expm1(-small), 1, 2e-4);
    const double low =
        chance(true, [&](auto, auto draw) { return draw.from_bottom.value < small; });
    EXPECT_NEAR(low / small, 1, 2e-4);
    const double high = chance(false, [&](auto, auto draw) { return draw.from_top.value < small; });
    EXPECT_NEAR(high / small, 1, 2e-4);
  }
  const double none = 1 - chance(true, [](auto draw, auto) { return draw.from_top.value < 2; });
  const auto longest = candidate_draw<OneLane>({{{0x1p32F, 1.0F}, {1.0F, 0x1p32F}}}, 0);
  EXPECT_NEAR(none / std::exp(-longest.wait.value / wait_scale), 1, 1e-5);
}

TEST(FineDraws, WaitIsWithinItsBoundAndUnbiased) {
  double bias = 0;
  int points = 0;
  for (u64 position = fine_end; position < fine_span; position += 4099, ++points) {
    const Lane<float> rounded = static_cast<float>(position);
    const double exact = -std::log2(1 - rounded.value * 0x1p-32);
    const double error = wait_at(rounded).value - exact;
    ASSERT_LT(std::abs(error), std::min(5e-7 + 0x1p-24 * exact, 4e-5 * exact)) << position;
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
  const Stream<OneLane> stream = stream_that_gives({{0U, 2 * fine_end, 0U, fine_end}});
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
