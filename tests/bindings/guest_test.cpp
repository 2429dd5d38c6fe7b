// The library among a caller's own threads and loops.
#include <omp.h>

#include <thread>

#include "tallywalk/tallywalk.hpp"
#include "tests/support/cells.hpp"
#include "tests/support/ensembles.hpp"
#include "tests/support/errors.hpp"

namespace tallywalk {
namespace {

TEST(Engine, WarmCallsGiveWhatColdOnesDo) {
  for (auto [name, study] : varied_ensembles(100)) {
    for (const Method method : {Method::events, Method::automatic}) {
      SCOPED_TRACE(name);
      study.ensemble.method = method;
      Engine engine(study.model, study.ensemble);
      const BirthDeathSample first = engine.simulate();
      const BirthDeathSample second = engine.simulate();
      EXPECT_NE(first.variance, second.variance);
      expect_same_counts(first, simulate(study.model, study.ensemble));
      expect_same_counts(second, Engine(study.model, study.ensemble).simulate(100));
      expect_same_counts(first, engine.simulate(0));
    }
  }
}

TEST(Engine, TakesNewParametersAndOutlivesAnError) {
  const Ensemble ensemble = {.initial = 0, .times = {50}, .trajectories = 100};
  Engine engine({"K - n", "0", {{"K", 5.5}}}, ensemble);
  EXPECT_THAT([&] { engine.simulate(); }, fails_with("birth is -0.5"));
  EXPECT_THAT([&] { engine.set_parameters({{"k", 1}}); }, fails_with("no parameter k"));
  engine.set_parameters({{"K", 4}});
  EXPECT_EQ(engine.simulate().mean, std::vector<double>{4});
}

class Guest : public testing::Test {
 protected:
  Guest() { patches_.advance_part(model_, 0, 2000, 0); }

  void expect_the_usual_answers() const {
    expect_same_counts(simulate(study_.model, study_.ensemble, {.threads = 2}), sample_);
    Patches patches(2000);
    patches.advance_part(model_, 0, 2000, 0, 2);
    EXPECT_EQ(patches.populations, patches_.populations);
  }

 private:
  BirthDeathStudy study_ = by_events("n", "0.9*n", 10, {1, 2}, 5000);
  BirthDeathSample sample_ = simulate(study_.model, study_.ensemble, {.threads = 1});
  CellModel model_ = Patches::model();
  Patches patches_{2000};
};

TEST_F(Guest, SeveralThreadsMayCallAtOnce) {
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([this] { expect_the_usual_answers(); });
  }
}

TEST_F(Guest, WorksInsideTheCallersParallelRegionAndLeavesItsSettings) {
  const int threads = omp_get_max_threads();
#pragma omp parallel num_threads(3)
  expect_the_usual_answers();
  EXPECT_EQ(omp_get_max_threads(), threads);
}

TEST_F(Guest, PrintsNothing) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  run(by_events("n", "0.9*n", 10, {1}, 1000));
  EXPECT_THROW(run(by_events("-1", "0", 10, {1}, 1000)), InputError);
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
}

// Left alone, both would run for hours.
TEST_F(Guest, TheCallbackCancelsOnTheCallersThread) {
  const Options options = {.threads = 2,
                           .progress = [caller = std::this_thread::get_id()](const Progress& now) {
                             EXPECT_EQ(std::this_thread::get_id(), caller);
                             EXPECT_LT(now.done, now.total);
                             return false;
                           }};
  EXPECT_THROW(run(by_events("1e6", "n", 10, {10}, 1'000'000), options), Cancelled);
  std::vector<std::int64_t> populations(1'000'000);
  EXPECT_THROW(advance(CellModel({"1e6", "n"}), populations, {}, FirstCell(0), {0, 0, 10}, options),
               Cancelled);
}

TEST_F(Guest, WhatARateFunctionThrowsReachesTheCaller) {
  const BirthDeath model = {
      [](std::int64_t n) { return n < 60 ? 1.0 : throw std::range_error(""); }};
  EXPECT_THROW(simulate(model, {.times = {200}, .trajectories = 1000}), std::range_error);
  std::vector<std::int64_t> populations(1000);
  EXPECT_THROW(advance(CellModel(model), populations, {}, FirstCell(0), {0, 0, 200}),
               std::range_error);
}

}  // namespace
}  // namespace tallywalk
