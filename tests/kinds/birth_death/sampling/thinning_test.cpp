// Rates that change with time. Tests of fit have a level of 1e-4.
#include <cmath>

#include "tests/support/batch_ensembles.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/instruction_sets.hpp"

namespace tallywalk {
namespace {

/// Births alone, at a rate free of n, are Poisson with the rate's integral as mean and variance.
void expect_poisson(const BirthDeathStudy& study, double mean) {
  const BirthDeathSample sample = sample_of(study);
  const auto size = static_cast<double>(sample.trajectories);
  EXPECT_NEAR(sample.mean.back(), mean, 4 * std::sqrt(mean / size));
  EXPECT_NEAR(sample.variance.back(), mean, 4 * std::sqrt((mean + 2 * mean * mean) / size));
}

TEST(Thinning, AgreesWithTheForwardEquation) {
  for (const auto& [name, study] : timed_ensembles(50'000)) {
    SCOPED_TRACE(name);
    EXPECT_GT(compare(sample_of(study), solve(study.model, study.ensemble)).p_value, 1e-4);
  }
}

TEST(Thinning, BirthsAloneHaveTheIntegralOfTheirRate) {
  expect_poisson(by_events("10*(1 + sin(t))", "0", 0, {4}, 200'000), 10 * (5 - std::cos(4.0)));
  expect_poisson(by_events("1e9*exp(-((t - 7.3)*1e8)^2)", "0", 0, {100}, 50'000),
                 10 * std::sqrt(std::acos(-1.0)));
  expect_poisson(by_events("1e4*(t - floor(t) < 1e-5)", "0", 0, {200}, 5'000), 20);
  expect_poisson(by_events("if(t > 0, sin(t)/t, 1)", "0", 0, {2}, 50'000), 1.605412976802695);
  expect_poisson(by_events("1 - 2*sin(t)*cos(t)", "0", 0, {3}, 50'000),
                 3 - std::pow(std::sin(3), 2));
  expect_poisson(with_timetable(2000, by_events("sum(rate*(t >= from)*(t < from + 1))/100", "0", 0,
                                                {2000}, 2'000)),
                 40);
}

TEST(Thinning, ALongTimetableIsSampledAndSolved) {
  const auto study = with_timetable(
      20'000, by_events("sum(rate*(t >= from)*(t < from + 1))/1e4", "0", 0, {20'000}, 64));
  expect_poisson(study, 4);
  EXPECT_NEAR(solve(study.model, study.ensemble).mean[0], 4, 1e-6);
}

TEST(Thinning, OffersStopAtOnlyForARateThatExplodesWithThePopulation) {
  const auto hint_of = [](const char* birth) {
    try {
      sample_of(by_events(birth, "0", 3, {10}, 20));
    } catch (const Error& error) {
      return error.hint();
    }
    return std::string();
  };
  for (const char* pole : {"1/t", "n/abs(t - 0.001)^0.5", "t*n/(9 - n)^2"}) {
    EXPECT_THAT(hint_of(pole), testing::Not(testing::HasSubstr("stop_at"))) << pole;
  }
  EXPECT_THAT(hint_of("1/t"), testing::HasSubstr("division by 0"));
  EXPECT_THAT(hint_of("exp(n + t)"), testing::HasSubstr("stop_at"));
}

TEST(Thinning, DoesNotDependOnTheUnitOfTime) {
  expect_poisson(by_events("1e-60*t*1e-60", "0", 0, {3e60}, 50'000), 4.5);
  expect_poisson(by_events("1e60*t*1e60", "0", 0, {3e-60}, 50'000), 4.5);
}

// The crowded times share a bucket of the guide table.
TEST(Thinning, FurtherObservationsChangeNoTrajectory) {
  auto study = by_events("n*(1 + sin(2*pi*t))", "n", 5, even_times(501), 2000);
  std::vector<double>& times = study.ensemble.times;
  for (int k = 1; k < 40; ++k) {
    times.push_back(std::pow(0.7, k) / 300);
  }
  std::ranges::sort(times);
  const BirthDeathSample all = sample_of(study);
  for (const std::size_t k : {0, 33, 38, 40, 222, 538}) {
    times = {all.times[k], 2};
    const BirthDeathSample few = sample_of(study);
    EXPECT_EQ(few.distribution[0].values, all.distribution[k].values) << k;
    EXPECT_EQ(few.distribution[1].values, all.distribution.back().values) << k;
  }
}

TEST(Thinning, FollowsPopulationsFarApart) {
  const auto start = WeightedStart{{1, 4'000'000'000'000}, {1e-3, 1}};
  const auto huge = sample_of(by_events("0", "1e-11*n*t", 4'000'000'000'000, {1}, 20'000));
  EXPECT_NEAR(4e12 - huge.mean[0], 20, 4 * std::sqrt(20.0 / 20'000));
  EXPECT_EQ(sample_of(by_events("0", "1e-11*n*t", start, {1}, 20'000)).distribution[0].first, 0);
  const auto grown = sample_of(by_events("2*n*t", "0", 1, {3}, 500));
  EXPECT_NEAR(grown.mean[0], std::exp(9), 4 * std::exp(9) / std::sqrt(500));
}

TEST(Thinning, CountsDependOnNeitherThreadsNorTheInstructionSet) {
  for (const auto& [name, study] : timed_ensembles(701)) {
    SCOPED_TRACE(name);
    const BirthDeathSample first = sample_of(study, 3);
    on_every_instruction_set([&, &same = study] { expect_same_counts(sample_of(same), first); });
  }
}

TEST(Thinning, PathsAreTheTrajectoriesThatWereCounted) {
  for (auto [name, study] : timed_ensembles(40)) {
    SCOPED_TRACE(name);
    study.ensemble.paths = 40;
    const BirthDeathSample sample = sample_of(study);
    for (std::size_t time = 0; time < sample.times.size(); ++time) {
      double total = 0;
      for (const Path& path : sample.paths) {
        ASSERT_TRUE(std::ranges::is_sorted(path.times));
        const auto jumps =
            std::ranges::upper_bound(path.times, sample.times[time]) - path.times.begin();
        total += static_cast<double>(path.states[jumps - 1]);
      }
      EXPECT_DOUBLE_EQ(total / 40, sample.mean[time]);
    }
  }
}

TEST(Thinning, RefusesARateThatIsInvalidWhereItIsReached) {
  const auto run = [](const char* birth, const char* death) {
    return [=] { sample_of(by_events(birth, death, 3, {10}, 20)); };
  };
  EXPECT_THAT(run("sin(t)", "0"), fails_with("birth is -", "cannot be negative"));
  EXPECT_THAT(run("(5 - t)*n", "0"), fails_with("birth is -"));
  EXPECT_THAT(run("1 - 2*(abs(t - 4) < 1e-9)", "0"), fails_with("birth is -1", "t = 4"));
  EXPECT_THAT(run("9", "sqrt(2 - t)"), fails_with("death is undefined"));
  EXPECT_THAT(run("1/t", "0"), fails_with("birth is infinite at n = 3, t = 0"));
  EXPECT_THAT(run("(40.5 - n)*(1 + t)", "0"), fails_with("birth is -", "n = 41"));
  EXPECT_THAT(run("exp(n + t)", "0"), fails_with<RunError>("too large"));
  BirthDeathStudy short_list = by_events("", "n*t/100", 0, {10}, 20);
  short_list.model.birth = std::vector<double>{5, 5};
  EXPECT_THAT([&] { sample_of(short_list); }, fails_with("lists 2 rates"));
}

TEST(Thinning, AllowsInvalidRatesThatNoTrajectoryReaches) {
  EXPECT_EQ(sample_of(by_events("(50 - n)*(1 + t)", "0", 0, {30}, 100)).mean[0], 50);
  EXPECT_EQ(sample_of(by_events("(0.3*n - 0.3*n^2/41)*t", "0", 9, {30}, 100)).mean[0], 41);
  EXPECT_EQ(
      sample_of(by_events("(n < 100)*t*1e3/(101 - n)", "t*(n == 0)/n", 90, {30}, 100)).mean[0],
      100);
}

TEST(Thinning, TakesARateThatRoundingMadeNegativeForZero) {
  for (const auto& [birth, mean] :
       {std::pair{"0.7 - 0.07*t", 3.5}, {"0.3 - 0.1*(t > 1) - 0.2*(t > 2)", 0.5}}) {
    const BirthDeathStudy study = by_events(birth, "0", 0, {10}, 50'000);
    expect_poisson(study, mean);
    EXPECT_NEAR(solve(study.model, study.ensemble).mean[0], mean, 1e-6);
  }
}

TEST(Thinning, StopsAtMaxEvents) {
  BirthDeathStudy study = by_events("n^2*t", "0", 1, {10}, 100);
  study.ensemble.max_events = 5000;
  EXPECT_THAT([&] { sample_of(study); }, fails_with<RunError>("max_events = 5000"));
}

}  // namespace
}  // namespace tallywalk
