// The direct method and thinning on a GPU, against the CPU.
#include "tests/support/batch_ensembles.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/gpu.hpp"

namespace tallywalk {
namespace {

using GpuDirect = GpuTest;
using GpuThinning = GpuTest;

TEST_F(GpuDirect, GivesTheCountsOfTheCpu) {
  for (const auto& [name, study] : linear_ensembles(3001)) {
    SCOPED_TRACE(name);
    expect_counts_of_the_cpu(directly(study));
  }
}

// Counted in global memory as well as shared, and then in bins of many states.
TEST_F(GpuDirect, CountsWideLaws) {
  expect_counts_of_the_cpu(directly(by_events("n", "0.9*n", 1'000'000, {1}, 9001)));
  expect_counts_of_the_cpu(directly(by_events("n", "0.9*n", 1'000'000'000'000'000, {1, 2}, 999)));
}

// The extremes of later batches outgrow the first one's histograms, and widen the bins.
TEST_F(GpuDirect, CountsLawsThatWidenWithTheSample) {
  const WeightedStart start{{3, 70'000, 900'000'000'000}, {1, 1e-4, 3e-5}};
  expect_counts_of_the_cpu(directly(by_events("n", "0.9*n", start, {0.1, 0.2}, 100'000)));
}

TEST_F(GpuDirect, TakesManyObservationsInTurns) {
  expect_counts_of_the_cpu(directly(by_events("n", "0.9*n", 1000, even_times(1100), 70)));
}

TEST_F(GpuDirect, RefusesAPopulationPastTheIntegersOfADouble) {
  EXPECT_THAT([] { on(Backend::cuda, directly(by_events("2*n", "n", 5, {1e5}, 100))); },
              fails_with<RunError>("2^53"));
}

// Sums are added in another order on a GPU, which could change a count about once in 1e15 events.
TEST_F(GpuThinning, GivesTheCountsOfTheCpu) {
  const auto studies = timed_ensembles(2500);
  for (const char* name : {"timetable", "up through bands", "two stops", "many times"}) {
    SCOPED_TRACE(name);
    expect_counts_of_the_cpu(studies.at(name));
  }
}

TEST_F(GpuThinning, LongTrajectoriesSpanSeveralLaunches) {
  expect_counts_of_the_cpu(by_events("2e4*(1 + sin(t))", "10*n", 0, {0.5, 1}, 130));
}

TEST_F(GpuThinning, CountsStatesThatAreFarApart) {
  const WeightedStart start{{4, 900'000'000'000}, {1, 1}};
  expect_counts_of_the_cpu(by_events("20*(1 + sin(t))", "0", start, uneven_times(30), 5000));
}

TEST_F(GpuThinning, FailsAsOnTheCpu) {
  auto study = by_events("n^2*(5 - t)", "0", 1, {10}, 100);
  study.ensemble.max_events = 1000;
  EXPECT_THAT([&] { on(Backend::cuda, study); }, fails_with<RunError>("max_events = 1000"));
  study.ensemble.initial = 0;
  study.model.birth = "5 - t";
  EXPECT_THAT([&] { on(Backend::cuda, study); }, fails_with("birth is -"));
}

}  // namespace
}  // namespace tallywalk
