#include <gmock/gmock.h>

#include <cmath>

#include "tallywalk/study.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/program.hpp"

namespace tallywalk {
namespace {

// Arrivals at the rate t - 2000 from 2015 to 2017 are Poisson with a mean of 32.
TEST(Start, MovesTheOriginOfTime) {
  const Ensemble ensemble{
      .initial = 0, .times = {2015, 2017}, .trajectories = 4000, .paths = 1, .start = 2015};
  const auto result = std::get<BirthDeathResult>(run(BirthDeathStudy{{"t - 2000"}, ensemble}));
  EXPECT_EQ(result.exact->times, ensemble.times);
  EXPECT_NEAR(result.exact->mean[1], 32, 1e-8);
  EXPECT_NEAR(result.empirical->mean[1], 32, 5 * std::sqrt(32.0 / 4000));
  EXPECT_EQ(result.empirical->paths[0].times[0], 2015);
  EXPECT_THAT([] { solve({"1"}, {.times = {2014}, .start = 2015}); },
              fails_with("starts at t = 2015"));
}

// A gamma(3, 2) rate of arrivals for two units of time gives a negative binomial.
TEST(Uncertain, AddsTheVarianceOfTheRateToThatOfEachKindOfStart) {
  const std::vector<std::pair<Start, double>> starts = {
      {4, 0}, {PoissonStart{4}, 4}, {WeightedStart{{7, 3}, {1, 3}}, 3}};
  for (const auto& [initial, variance] : starts) {
    const BirthDeathSample sample = simulate({"k"}, {.initial = initial,
                                                     .times = {1},
                                                     .trajectories = 100'000,
                                                     .start = -1,
                                                     .uncertain = {{"k ~ gamma(3, 2)"}}});
    EXPECT_NEAR(sample.mean[0], 7, 5 * sample.mean_se[0]);
    EXPECT_NEAR(sample.variance[0], 6 + variance, 0.3);
  }
}

// One life with an exponential(1) rate of death ends by t with chance t/(1 + t).
TEST(Uncertain, StopsAndIsCheckedByItsPaths) {
  const Ensemble ensemble{.initial = 5,
                          .times = {1, 3},
                          .trajectories = 40'000,
                          .stop_at = {4, 9},
                          .uncertain = {{"mu ~ exponential(1)"}}};
  const auto result = std::get<BirthDeathResult>(run(BirthDeathStudy{{"0", "mu"}, ensemble}));
  EXPECT_NEAR(result.empirical->ends[0].cdf[1], 0.75, 0.011);
  EXPECT_EQ(result.empirical->ends[1].cdf[1], 0);
  EXPECT_EQ(result.verdict->status, Verdict::Status::agrees);
}

using UncertainCommand = ProgramTest;

TEST_F(UncertainCommand, FollowsRowsOfDrawsThroughTheFormulasOfParameters) {
  write("draws.csv", "chain,draw,half\n0,0,0\n0,1,500\n");
  write("study.toml", R"x(kind = "birth-death"
model = "linear-death"
uncertain = "draws.csv"
initial = "size"
times = [1]
trajectories = 1000
parameters = { mu = "2*half", size = "2 + 5" })x");
  const Ended ended = shell("tallywalk run study.toml --json");
  EXPECT_THAT(ended.out,
              testing::ContainsRegex(R"("counts":\[[45][0-9]{2},0,0,0,0,0,0,[45][0-9]{2}\])"))
      << ended.err;
  EXPECT_THAT(shell("tallywalk run study.toml --set 'initial=\"4*mu\"'").err,
              testing::HasSubstr("uncertain"));
}

}  // namespace
}  // namespace tallywalk
