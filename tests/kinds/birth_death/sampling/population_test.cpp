#include "host/kinds/birth_death/sampling/population_counts.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace tallywalk {
namespace {

Words stored(const PopulationCounts& counts) {
  Words words;
  counts.save(words);
  return words;
}

TEST(PopulationCounts, MomentsAreExactAtHugeStates) {
  constexpr std::int64_t base = std::int64_t{1} << 52;
  PopulationCounts counts(1, {});
  counts.add(0, base - 1, std::uint64_t{1} << 60);
  counts.add(0, base + 1, std::uint64_t{1} << 60);
  const BirthDeathSample sample = counts.sample({1});
  EXPECT_EQ(sample.mean[0], 0x1p52);
  EXPECT_EQ(sample.variance[0], 1);
}

TEST(PopulationCounts, BinsAreTheNarrowestThatFit) {
  PopulationCounts counts(1, {1});
  counts.add(0, 1);
  counts.add(0, 65'536);
  EXPECT_EQ(counts.sample({1}).distribution[0].width, 1);
  counts.add(0, 0, 2);
  const BirthDeathSample sample = counts.sample({1});
  EXPECT_EQ(sample.distribution[0].width, 2);
  EXPECT_EQ(sample.distribution[0].at(1), 3);
  EXPECT_EQ(sample.extinct[0], 0.5);
  EXPECT_EQ(sample.ends[0].cdf[0], 0.25);
}

TEST(PopulationCounts, QuantilesAreTheFirstStatesThatReachTheLevel) {
  PopulationCounts counts(1, {});
  for (int state = 1; state <= 200; ++state) {
    counts.add(0, state);
  }
  const BirthDeathSample sample = counts.sample({1});
  EXPECT_EQ(sample.quantiles[0][0], 5);
  EXPECT_EQ(sample.quantiles[2][0], 100);
  EXPECT_EQ(sample.quantiles[4][0], 195);
}

TEST(PopulationCounts, OrderOfAddingMergingAndStoringDoesNotMatter) {
  std::mt19937_64 random(1);
  std::vector<std::int64_t> states(2000);
  std::ranges::generate(states, [&] { return 1000 + (random() >> (30 + random() % 30)); });
  PopulationCounts whole(1, {});
  for (const std::int64_t state : states) {
    whole.add(0, state);
  }
  std::ranges::sort(states);
  PopulationCounts merged(1, {});
  for (std::size_t first = 0; first < states.size(); first += 100) {
    PopulationCounts part(1, {});
    for (std::size_t k = first; k < first + 100; ++k) {
      part.add(0, states[k]);
    }
    const Words words = stored(part);
    WordReader reader(words);
    PopulationCounts loaded(1, {});
    loaded.load(reader);
    merged.merge(loaded);
  }
  EXPECT_EQ(stored(merged), stored(whole));
}

TEST(PopulationCounts, DamagedWordsAreRefused) {
  PopulationCounts counts(1, {});
  counts.add(0, 3);
  Words words = stored(counts);
  words[1] = 1000;
  WordReader reader(words);
  EXPECT_THROW(PopulationCounts(1, {}).load(reader), InputError);
}

}  // namespace
}  // namespace tallywalk
