// The event sampler. Each statistical check is at five standard errors or the verdict's 1 in 1,000.
#include <cmath>
#include <numeric>

#include "host/kinds/kinds.hpp"
#include "host/schedule/job.hpp"
#include "tests/support/ensembles.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/instruction_sets.hpp"

namespace tallywalk {
namespace {

void expect_mean(const BirthDeathStudy& study, double mean) {
  const BirthDeathSample sample = sample_of(study);
  EXPECT_NEAR(sample.mean.back(), mean, 5 * sample.mean_se.back());
}

TEST(Events, YuleMeanGrowsExponentially) {
  expect_mean(by_events("0.7*n", "0", 3, {1, 3}, 400'000), 3 * std::exp(2.1));
}

TEST(Events, CriticalImmigrationGrowsLinearly) {
  expect_mean(by_events("0.5*n + 2", "0.5*n", 1, {4}, 400'000), 9);
}

TEST(Events, ExtinctionFollowsKendallsFormula) {
  const BirthDeathSample sample = sample_of(by_events("n", "n", 1, {1, 2, 3}, 400'000));
  for (std::size_t k = 0; k < 3; ++k) {
    EXPECT_NEAR(sample.extinct[k], sample.times[k] / (1 + sample.times[k]), 0.004);
  }
}

TEST(Events, AgreeWithTheReference) {
  for (const auto& [name, study] : varied_ensembles(100'000)) {
    if (name != "starts far apart") {
      const Verdict verdict = compare(sample_of(study), solve(study.model, study.ensemble));
      EXPECT_EQ(verdict.status, Verdict::Status::agrees) << name << ": " << verdict.reason;
    }
  }
}

TEST(Events, StartsFarApartEachMoveOn) {
  const auto study =
      by_events("3", "0", WeightedStart{{4, 9, 900'000'000}, {1, 0, 1}}, {0, 1}, 9000);
  const BirthDeathSample sample = sample_of(study);
  EXPECT_NEAR(sample.mean[0], 4.5e8, 5 * sample.mean_se[0]);
  EXPECT_NEAR(sample.mean[1] - sample.mean[0], 3, 5 * std::sqrt(3.0 / 9000));
}

TEST(Events, CountsAreTheSameOnEveryInstructionSetAndAnyThreads) {
  for (const auto& entry : varied_ensembles(2003)) {
    SCOPED_TRACE(entry.first);
    const BirthDeathSample expected = sample_of(entry.second, 3);
    on_every_instruction_set([&] { expect_same_counts(sample_of(entry.second), expected); });
  }
}

TEST(Events, AnotherSeedGivesOtherCounts) {
  BirthDeathStudy study = by_events("n", "n", 10, {1}, 1000);
  const BirthDeathSample first = sample_of(study);
  study.ensemble.seed += std::uint64_t{1} << 32;
  EXPECT_NE(sample_of(study).distribution[0].values, first.distribution[0].values);
}

TEST(Events, ClockKeepsTimeOverMillionsOfEvents) {
  // A plain float clock is thousands of events off here. The population also outruns its window.
  const BirthDeathSample sample = sample_of(by_events("4e6", "0", 0, {1}, 64));
  EXPECT_NEAR(sample.mean[0], 4e6, 5 * std::sqrt(4e6 / 64));
}

TEST(Events, RateOfZeroIsNeverDrawn) {
  for (const char* birth : {"0.8*n*(1 - n/777)", "0.3*n - 0.3*n^2/777", "sqrt(777 - n)"}) {
    EXPECT_EQ(sample_of(by_events(birth, "0", 770, {1e5}, 1000)).mean[0], 777) << birth;
  }
}

TEST(Events, RareEventsKeepTheirChance) {
  // One event in 1e5 is a death, and each trajectory has 1e4 births.
  const auto study = by_events("1e4", "0.1", 1, {1}, 4000);
  const auto job = make_job(Study(study));
  const auto worker = job->make_worker({});
  worker->run({0, job->size()});
  const auto events = static_cast<double>(worker->take()->work);
  const double deaths = (events - (sample_of(study).mean[0] - 1) * 4000) / 2;
  EXPECT_NEAR(deaths, 400, 5 * 20);
}

// One draw in 128 only adds to a wait. The 2,000 times are counted by sojourns.
TEST(Events, WorkCountsOnlyJumps) {
  for (const int times : {2, 2000}) {
    const auto job = make_job(Study(by_events("0", "1e4*n", 300, even_times(times), 100)));
    const auto worker = job->make_worker({});
    worker->run({0, 100});
    EXPECT_EQ(worker->take()->work, 30'000);
  }
}

// Most trajectories die at once, and the survivors outlast their ranges.
TEST(Events, ATallyHasJustTheRangesThatWereRunBeforeIt) {
  for (const char* birth : {"n", "n*(1 + 0.1*sin(t))"}) {
    const auto job = make_job(Study(by_events(birth, "n", 1, {1, 100}, 9000)));
    const auto words_of = [](Worker& worker, std::initializer_list<Range> ranges) {
      for (const Range range : ranges) {
        worker.run(range);
      }
      const std::unique_ptr<Tally> tally = worker.take();
      Words words = {tally->work};
      tally->save(words);
      return words;
    };
    const auto worker = job->make_worker({});
    EXPECT_EQ(words_of(*worker, {{0, 2000}, {2000, 2001}, {2001, 5000}}),
              words_of(*job->make_worker({}), {{0, 5000}}));
    EXPECT_EQ(words_of(*worker, {{5000, 9000}}), words_of(*job->make_worker({}), {{5000, 9000}}));
  }
}

// A wait that 32 bits round to 0 would give about 10 births here.
TEST(Events, AnAlmostImpossibleEventDoesNotHappen) {
  EXPECT_EQ(sample_of(by_events("1e-12", "0", 0, {1}, 100'000'000)).mean[0], 0);
}

// The survivors have waited for longer than one draw reaches.
TEST(Events, SurvivalKeepsItsChanceInTheTail) {
  expect_mean(by_events("0", "n", 1, {11}, 20'000'000), std::exp(-11));
}

TEST(Events, ALateTimeLeavesEarlyOnesAlone) {
  // The mean of min(5, X) for a Poisson X of mean 1.
  const double mean = 5 - (5 + 4 + 3 / 2.0 + 2 / 6.0 + 1 / 24.0) / std::exp(1);
  for (const char* birth : {"1e3*(n < 5)", "1e3*(n < 5)*(t >= 0)"}) {
    const BirthDeathSample sample = sample_of(by_events(birth, "0", 0, {1e-3, 1e28}, 100'000));
    EXPECT_NEAR(sample.mean[0], mean, 5 * sample.mean_se[0]);
    EXPECT_EQ(sample.mean[1], 5);
  }
  expect_mean(by_events("1e3*(n == 0) + 1e-28*(n == 1)", "0", 0, {1e-3, 1e28}, 100'000),
              2 - std::exp(-1));
}

TEST(Events, TimesTooUnevenForTheRatesAreRefused) {
  EXPECT_THAT([] { sample_of(by_events("1e3*(n < 5)", "0", 0, {1e-3, 1e40}, 10)); },
              fails_with<RunError>("shortest interval"));
  expect_mean(by_events("2", "0", 0, {1e-60, 1}, 10'000), 2);
}

TEST(Events, UnitOfTimeDoesNotMatter) {
  expect_mean(by_events("1e46", "1e45*n", 0, {2e-45}, 50'000), 10 * (1 - std::exp(-2)));
  expect_mean(by_events("1e-44", "1e-45*n", 0, {2e45}, 50'000), 10 * (1 - std::exp(-2)));
}

TEST(Events, EveryTrajectoryIsCountedAtEveryTime) {
  for (const auto& times : {uneven_times(3000), even_times(3000)}) {
    const BirthDeathSample sample = sample_of(by_events("n", "2*n", 2000, times, 101));
    for (const Histogram& histogram : sample.distribution) {
      ASSERT_EQ(std::reduce(histogram.values.begin(), histogram.values.end()), 101);
    }
  }
}

// An observation out of step would be 45 standard errors off.
TEST(Events, SojournsEndAtTheRightObservation) {
  const BirthDeathSample sample = sample_of(by_events("10", "0", 0, even_times(21), 40'000));
  for (std::size_t k = 0; k < 21; ++k) {
    EXPECT_NEAR(sample.mean[k], static_cast<double>(k), 5 * sample.mean_se[k]);
  }
}

TEST(Events, TrajectoriesStayWhereTheyStop) {
  BirthDeathStudy study = by_events("1", "1", 3, {1000}, 20'000);
  study.ensemble.stop_at = {1, 9};
  const BirthDeathSample sample = sample_of(study);
  EXPECT_NEAR(sample.ends[1].cdf[0], 0.25, 0.015);
  EXPECT_DOUBLE_EQ(sample.ends[0].cdf[0] + sample.ends[1].cdf[0], 1);
}

void expect_paths_to_be_counted(const std::vector<double>& times) {
  BirthDeathStudy study = by_events("n + 30", "0.5*n", PoissonStart{5}, times, 20);
  study.ensemble.paths = 20;
  const BirthDeathSample sample = sample_of(study);
  ASSERT_EQ(sample.paths.size(), 20);
  for (std::size_t k = 0; k < sample.times.size(); ++k) {
    double total = 0;
    for (const Path& path : sample.paths) {
      ASSERT_TRUE(std::ranges::is_sorted(path.times));
      const auto jumps = std::ranges::upper_bound(path.times, sample.times[k]) - path.times.begin();
      total += static_cast<double>(path.states[jumps - 1]);
    }
    EXPECT_DOUBLE_EQ(total / 20, sample.mean[k]);
  }
}

TEST(Events, PathsAreTheTrajectoriesThatWereCounted) {
  expect_paths_to_be_counted({0.3, 1, 2});
  expect_paths_to_be_counted(even_times(500));
}

TEST(Events, RunawayPopulationNamesTheLimit) {
  BirthDeathStudy study = by_events("n^2", "0", 1, {10}, 1000);
  study.ensemble.max_events = 50'000;
  EXPECT_THAT([&] { sample_of(study, 2); }, fails_with<RunError>("max_events = 50000"));
}

TEST(Events, OnlyAStateThatIsReachedNeedsValidRates) {
  EXPECT_THAT([] { sample_of(by_events("5.5 - n", "n", 0, {50}, 1000)); },
              fails_with("birth is -0.5 at n = 6", "max(0"));
  EXPECT_THAT([] { sample_of(by_events("1", "log(4 - n)", 0, {50}, 1000)); },
              fails_with("death is -inf at n = 4"));
  BirthDeathStudy listed = by_events("0", "0", 0, {50}, 1000);
  listed.model.birth = std::vector{1.0, 2.0};
  EXPECT_THAT([&] { sample_of(listed); }, fails_with("lists 2 rates", "n = 2"));
  expect_mean(by_events("5 - n", "n", 0, {50}, 10'000), 2.5);
}

TEST(Events, ProgressCallbackCanCancel) {
  const auto study = by_events("n", "n", 10, {5}, std::uint64_t{1} << 50);
  const Options options{.backend = Backend::cpu,
                        .progress = [](const Progress& progress) { return progress.done == 0; }};
  EXPECT_THROW(simulate(study.model, study.ensemble, options), Cancelled);
}

}  // namespace
}  // namespace tallywalk
