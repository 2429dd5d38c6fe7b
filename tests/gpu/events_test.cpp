#include "tests/support/ensembles.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/numbering.hpp"

namespace tallywalk {
namespace {

using GpuEvents = GpuTest;

TEST_F(GpuEvents, GiveTheCountsOfTheCpu) {
  for (const auto& [name, study] : varied_ensembles(3001)) {
    SCOPED_TRACE(name);
    expect_counts_of_the_cpu(study);
  }
}

TEST_F(GpuEvents, ThreadsTakeManyTrajectoriesEach) {
  expect_counts_of_the_cpu(by_events("0.1*n", "n", 1, {0.5, 1}, 700'001));
}

TEST_F(GpuEvents, LongTrajectoriesSpanSeveralLaunches) {
  expect_counts_of_the_cpu(by_events("75000", "10*n", 7500, {1, 2}, 130));
}

// Most trajectories end at once. The rest are repacked, outlast their ranges, and end on the CPU.
TEST_F(GpuEvents, StragglersAreCountedOnce) {
  expect_counts_of_the_cpu(by_events("n", "n", 1, {1, 40}, 100'000));
}

TEST_F(GpuEvents, ManyTrajectoriesLeaveTheWindowTogether) {
  expect_counts_of_the_cpu(by_events("n", "0", 1, {3, 7}, 5000));
}

// The counts outgrow shared memory, and on a small card global memory too.
TEST_F(GpuEvents, WideLawsAtManyTimesAreCountedWhole) {
  expect_counts_of_the_cpu(by_events("150", "0", 0, uneven_times(200), 300));
  expect_counts_of_the_cpu(by_events("150", "0", 0, even_times(200), 300));
}

TEST_F(GpuEvents, EverySamplerCrossesTwoToThe32) {
  expect_numbers_to_cross_two_to_the_32({Backend::cuda});
}

TEST_F(GpuEvents, FailAsOnTheCpu) {
  auto study = by_events("n^2", "0", 1, {10}, 100);
  study.ensemble.max_events = 1000;
  EXPECT_THAT([&] { on(Backend::cuda, study); }, fails_with<RunError>("max_events = 1000"));
  EXPECT_THAT([] { on(Backend::cuda, by_events("5.5 - n", "0", 0, {50}, 100)); },
              fails_with("birth is -0.5 at n = 6"));
}

}  // namespace
}  // namespace tallywalk
