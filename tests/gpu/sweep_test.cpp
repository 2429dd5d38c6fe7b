#include "tallywalk/sweep.hpp"

#include "tests/support/ensembles.hpp"
#include "tests/support/gpu.hpp"

namespace tallywalk {
namespace {

using GpuSweep = GpuTest;

TEST_F(GpuSweep, PointsThatShareStreamsAndMemoryCountAsOnTheCpu) {
  const auto study_at = [](const Parameters& swept) {
    BirthDeathStudy study = by_events("1", "n", PoissonStart{swept.at("start")}, {0.5, 1}, 200);
    study.ensemble.method = Method::direct;
    return study;
  };
  const SweepStudy study{Sweep::grid({{"start", {30, 2, 300, 2, 9}}}), study_at};
  const SweepResult on_cuda = run(study, {.backend = Backend::cuda, .threads = 2});
  const SweepResult on_cpu = run(study, {.backend = Backend::cpu});
  EXPECT_EQ(on_cuda.run->backend, "cuda");
  for (std::size_t point = 0; point < study.sweep.size(); ++point) {
    expect_same_counts(*std::get<BirthDeathResult>(*on_cuda.results[point].result).empirical,
                       *std::get<BirthDeathResult>(*on_cpu.results[point].result).empirical);
  }
}

}  // namespace
}  // namespace tallywalk
