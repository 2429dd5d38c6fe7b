#include "tallywalk/sweep.hpp"

#include <numeric>

#include "host/kinds/kinds.hpp"
#include "host/schedule/scheduler.hpp"
#include "tests/support/ensembles.hpp"
#include "tests/support/gpu.hpp"

namespace tallywalk {
namespace {

using GpuSweep = GpuTest;

/// Runs a sweep over `a` on both back ends, and expects the same counts, work and errors.
void expect_same_as_on_cpu(const std::vector<double>& values,
                           const std::function<BirthDeathStudy(double)>& study_at) {
  const SweepStudy study{Sweep::grid({{"a", values}}),
                         [&](const Parameters& swept) { return study_at(swept.at("a")); }};
  const SweepResult on_cuda = run(study, {.backend = Backend::cuda, .threads = 2});
  const SweepResult on_cpu = run(study, {.backend = Backend::cpu});
  EXPECT_EQ(on_cuda.run->backend, "cuda");
  EXPECT_EQ(on_cuda.run->work, on_cpu.run->work);
  for (std::size_t point = 0; point < values.size(); ++point) {
    const PointResult& ours = on_cuda.results[point];
    ASSERT_EQ(ours.error.empty(), on_cpu.results[point].error.empty()) << ours.error;
    if (ours.result) {
      expect_same_counts(*std::get<BirthDeathResult>(*ours.result).empirical,
                         *std::get<BirthDeathResult>(*on_cpu.results[point].result).empirical);
    }
  }
}

TEST_F(GpuSweep, PointsThatShareStreamsAndMemoryCountAsOnTheCpu) {
  expect_same_as_on_cpu({30, 2, 300, 2, 9}, [](double start) {
    BirthDeathStudy study = by_events("1", "n", PoissonStart{start}, {0.5, 1}, 200);
    study.ensemble.method = Method::direct;
    return study;
  });
}

TEST_F(GpuSweep, PointsOfEveryShapeShareALaunchAndCountAsOnTheCpu) {
  std::vector<double> fine(200);
  std::iota(fine.begin(), fine.end(), 1);
  std::vector<BirthDeathStudy> shapes = {
      by_events("n", "0.9*n", 10, {0, 1, 2}, 600),
      by_events("3", "n", PoissonStart{4}, {0.1, 0.5, 2}, 600),
      by_events("0.05", "0.05*n", 2, fine, 600),
      // A few of these leave the window that the first trajectories set.
      by_events("if(n < 3, 1, 300*(n < 900))", "if(n < 3, 20*n, 0)", 0, {5}, 600),
      // These have too many counters for a shared launch, and the next exceed `max_events`.
      by_events("4", "0", 0, fine, 600), by_events("n", "0", 1, {3}, 600),
      by_events("1 + t", "n", 0, {0}, 600)};
  shapes[5].ensemble.max_events = 100;
  std::vector<double> points(40);
  std::iota(points.begin(), points.end(), 0);
  expect_same_as_on_cpu(
      points, [&](double point) { return shapes[point < 7 ? static_cast<int>(point) : 0]; });
}

TEST_F(GpuSweep, ASharedLaunchFinishesPointsOfSeveralBlocks) {
  const auto job_of = [](const char* birth) {
    return make_job(by_events(birth, "n", 300, {1, 2}, 2000));
  };
  const std::array jobs = {job_of("300"), job_of("1")};
  const std::array shared = {jobs[0]->share({0, 2000}), jobs[1]->share({0, 2000})};
  shared[0]->launch(std::array{shared[0].get(), shared[1].get()}, devices().back());
  for (std::size_t k = 0; k < jobs.size(); ++k) {
    const std::unique_ptr<Tally> tally = shared[k]->finish();
    ASSERT_NE(tally, nullptr);
    Words ours;
    Words expected;
    tally->save(ours);
    sample_job(*jobs[k], {Backend::cpu}).tally->save(expected);
    EXPECT_EQ(ours, expected);
  }
}

}  // namespace
}  // namespace tallywalk
