#include "tests/support/errors.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/networks.hpp"

namespace tallywalk {
namespace {

using GpuReactions = GpuTest;

void expect_network_as_on_the_cpu(const std::string& keys, std::uint64_t trajectories) {
  SCOPED_TRACE(keys);
  EXPECT_EQ(sampled_text(keys, trajectories, {Backend::cuda}),
            sampled_text(keys, trajectories, {Backend::cpu}));
}

TEST_F(GpuReactions, GiveTheCountsOfTheCpu) {
  for (const std::string& keys : varied_networks()) {
    expect_network_as_on_the_cpu(keys, 1001);
  }
}

/// Studies whose rates, populations, jumps and conditions follow the whole number `k`.
std::vector<std::string> networks_in_one_number() {
  return {R"(reactions = ['-> k A @ k/7', 'A -> @ A/(A + k/3)']
             initial = { A = 'k' }
             times = [1, 2])",
          R"x(reactions = ['-> A @ k/7*(1 + sin(t))', 'A -> @ A*A/(k + 0.5)']
              initial = { A = 'k' }
              times = [1, 2]
              triggers = ['A > 10*k: A = 0']
              outcomes.load = 'integral(A/(k + 0.25))')x"};
}

TEST_F(GpuReactions, PointsThatShareAKernelKeepTheirOwnNumbers) {
  for (const std::string& keys : networks_in_one_number()) {
    for (const char* setting : {"\nparameters.k = 4", "\nparameters.k = 9"}) {
      expect_network_as_on_the_cpu(keys + setting, 300);
    }
  }
}

// The second law has more bins than shared memory holds, and more states than any histogram.
TEST_F(GpuReactions, ThreadsTakeManyTrajectoriesAndWideLawsAreBinned) {
  expect_network_as_on_the_cpu("reactions = ['-> A @ 1', '-> 100001 B @ 2']\ntimes = [1]", 150'001);
}

TEST_F(GpuReactions, LongTrajectoriesSpanSeveralLaunches) {
  expect_network_as_on_the_cpu(
      "reactions = ['-> A @ 50000', 'A -> @ A']\ntimes = [1, 2]\noutcomes.area = 'integral(A)'", 3);
}

// Few trajectories outlast a launch, and those go on in other threads.
TEST_F(GpuReactions, StragglersAreRepacked) {
  expect_network_as_on_the_cpu(
      "reactions = ['A -> 2 A @ A', 'A -> @ A']\ninitial = { A = 1 }\ntimes = [50, 150]", 5000);
}

TEST_F(GpuReactions, FailAsOnTheCpu) {
  const auto on_gpu = [](const std::string& keys) {
    return [keys] { run_network("times = [10]\n" + keys, 100, Backend::cuda); };
  };
  EXPECT_THAT(on_gpu("reactions = ['-> A @ 1 + A^2']\nmax_events = 1000"),
              fails_with<RunError>("1000 events"));
  EXPECT_THAT(on_gpu("reactions = ['-> A @ 1 + A^2']\nmax_events = 2_000_000"),
              fails_with<RunError>("2000000 events"));
  EXPECT_THAT(on_gpu("reactions = ['-> A @ 2.5 - A']"), fails_with("is -0.5 at A = 3"));
}

}  // namespace
}  // namespace tallywalk
