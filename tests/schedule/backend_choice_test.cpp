// The choice is given its times, so no test here depends on the speed of the machine.
#include "host/schedule/backend_choice.hpp"

#include <gmock/gmock.h>

#include <latch>

#include "host/schedule/task_sources.hpp"
#include "tests/schedule/mock_job.hpp"

namespace tallywalk {
namespace {

using namespace std::chrono_literals;
using Placement = BackendChoice::Placement;

/// A node with 16 cores, and GPUs that exist only as numbers.
class Choice : public testing::Test {
 protected:
  void set_gpus(int count) {
    node.gpus = std::make_shared<LazyGpus>([count] {
      UsableGpus gpus;
      for (int number = 0; number < count; ++number) {
        gpus.devices.push_back({Backend::cuda, number});
      }
      return gpus;
    });
  }

  /// Whether a GPU joins a run whose first 100 trajectories show that a point takes one core so
  /// long.
  bool takes_gpu(std::uint64_t size, double core_seconds, std::uint64_t points = 1,
                 std::uint64_t point = 0) {
    set_gpus(1);
    MockJob job(size);
    Plan plan = plan_of(job);
    plan.points = points;
    std::atomic<double> cost = start_cost;
    const BackendChoice choice(plan, node, Backend::automatic, cost);
    std::this_thread::sleep_for(15ms);
    const bool helps = choice.gpu_would_help(
        job, point, {core_seconds * 100 / static_cast<double>(size), 100, 100});
    EXPECT_EQ(node.gpus->is_open(), helps);
    return helps;
  }

  Placement placement(std::uint64_t size, double estimate) {
    set_gpus(1);
    MockJob job(size);
    job.has_kernels = true;
    job.estimate = estimate;
    const Plan plan = plan_of(job);
    std::atomic<double> cost = start_cost;
    return BackendChoice(plan, node, Backend::automatic, cost).place(job);
  }

  /// Runs the plan, and expects each trajectory of each point to be counted once.
  void run(MockJob& job, std::uint64_t points, Backend backend = Backend::automatic) {
    job.has_kernels = true;
    Words records;
    const Plan plan = checking_plan(job, points, records);
    const std::uint64_t sampled = run(plan, backend);
    EXPECT_THAT(records, testing::Each(1));
    EXPECT_EQ(sampled, points * job.size());
  }

  std::uint64_t run(const Plan& plan, Backend backend) {
    std::atomic<double> cost = start_cost;
    BackendChoice choice(plan, node, backend, cost);
    Coordinator source(plan, node.width, nullptr);
    const Options options;
    ThreadPool pool(plan, node, choice, options, source);
    pool.run();
    return pool.sampled();
  }

  Processors node{.threads = 16, .cores = 16};
  double start_cost = cuda_start_seconds;
};

// The cases are those of docs/performance.md, whose times on 16 cores are multiplied by 16 here.
TEST_F(Choice, SmallOrNarrowWorkStaysOnTheCpu) {
  EXPECT_FALSE(takes_gpu(1'000, 0.001));
  EXPECT_FALSE(takes_gpu(10'000'000, 16 * 0.17));
  EXPECT_FALSE(takes_gpu(1'000, 16 * 0.15));
  EXPECT_FALSE(takes_gpu(1'000, 1e6));
  EXPECT_TRUE(takes_gpu(100'000'000, 16 * 1.7));
  EXPECT_TRUE(takes_gpu(10'000, 1e6));
}

TEST_F(Choice, FewerThreadsOrAStartedCudaFavourTheGpu) {
  EXPECT_FALSE(takes_gpu(1'000'000, 1));
  node.threads = 1;
  EXPECT_TRUE(takes_gpu(1'000'000, 1));
  node.threads = 16;
  start_cost = 0;
  EXPECT_TRUE(takes_gpu(1'000'000, 1));
  EXPECT_FALSE(takes_gpu(1'000'000, 0.001));
}

TEST_F(Choice, ASweepCountsThePointsThatAreLeft) {
  EXPECT_TRUE(takes_gpu(100'000, 0.02, 1'000));
  EXPECT_FALSE(takes_gpu(100'000, 0.02, 1'000, 990));
  EXPECT_FALSE(takes_gpu(1'000, 0.0002, 1'000'000));
}

TEST_F(Choice, ShortRunsAddUpUntilCudaIsWorthStarting) {
  set_gpus(1);
  const MockJob job(1'000'000);
  const Plan plan = plan_of(job);
  std::atomic<double> cost = cuda_start_seconds;
  BackendChoice(plan, node, Backend::automatic, cost).record(job, 0, {1.6, job.size()});
  EXPECT_NEAR(cost, cuda_start_seconds - (0.1 - 1.6 / cores_per_gpu), 0.001);
}

TEST_F(Choice, CountsThatDependOnTheHardwareIgnoreThreadsAndEarlierRuns) {
  for (const int threads : {1, 16}) {
    for (const double cost : {0.0, cuda_start_seconds}) {
      node.threads = threads;
      start_cost = cost;
      EXPECT_EQ(placement(1'000'000, 2), Placement::cpu);
      EXPECT_FALSE(node.gpus->is_open());
      EXPECT_EQ(placement(1'000'000, 20), Placement::gpu);
      EXPECT_EQ(placement(1'000, 1e6), Placement::cpu);
    }
  }
  node.cores = 256;
  EXPECT_EQ(placement(1'000'000, 1e6), Placement::cpu);
}

TEST_F(Choice, ARangeThatNeverEndsOnTheCpuMovesToEveryGpu) {
  node.threads = 1;
  set_gpus(3);
  MockJob job(100'000);
  job.on_range = [](Range range) {
    while (range.begin > 0) {
      std::this_thread::sleep_for(1ms);
      check_cancellation();
    }
  };
  // No GPU goes on until all three have begun.
  std::latch begun(3);
  std::array<std::once_flag, 3> first;
  job.on_gpu_range = [&](int gpu) { std::call_once(first[gpu], [&] { begun.arrive_and_wait(); }); };
  run(job, 1);
  EXPECT_EQ(job.ran_on_gpus, job.size());
}

TEST_F(Choice, CpusAndGpusShareWorkWithoutRepeats) {
  node.threads = 3;
  for (const std::uint64_t points : {1, 2, 40}) {
    for (const int gpus : {0, 1, 4}) {
      set_gpus(gpus);
      start_cost = 0;
      MockJob job(20'000);
      job.on_range = [](Range /*range*/) { std::this_thread::sleep_for(1ms); };
      run(job, points);
    }
  }
}

TEST_F(Choice, CountsThatDependOnTheHardwareComeFromGpusAlone) {
  node.threads = 3;
  for (const std::uint64_t points : {1, 2, 10}) {
    for (const int gpus : {0, 2}) {
      set_gpus(gpus);
      MockJob job(100'000);
      job.estimate = 1e3;
      run(job, points);
      EXPECT_EQ(job.ran_on_gpus, gpus == 0 ? 0 : points * job.size());
    }
  }
}

TEST_F(Choice, SmallPointsShareLaunches) {
  node.threads = 3;
  set_gpus(2);
  node.gpus->get();
  for (const Backend backend : {Backend::automatic, Backend::cuda}) {
    MockJob job(10'000);
    job.shares = true;
    run(job, 2'000, backend);
    EXPECT_LT(job.shared_launches, 100);
    // At the end, idle threads run the points of launches that are still being prepared.
    EXPECT_LT(job.ran, 300 * job.size());
  }
}

TEST_F(Choice, APointThatASharedLaunchLeavesOrThatFailsSparesTheOthers) {
  node.threads = 2;
  set_gpus(1);
  node.gpus->get();
  std::array<MockJob, 3> jobs = {MockJob(500), MockJob(500), MockJob(500)};
  for (MockJob& job : jobs) {
    job.has_kernels = job.shares = true;
  }
  jobs[1].finishes = [] { return false; };
  jobs[2].finishes = []() -> bool { throw RunError("too many events"); };
  Words records;
  Plan plan = checking_plan(jobs[0], 100, records);
  plan.make_job = [&](std::uint64_t point) {
    return plan_of(jobs[point < 3 ? point : 0]).exemplar;
  };
  plan.fail = [](std::uint64_t /*point*/, Error& /*error*/) { return Words{7}; };
  run(plan, Backend::cuda);
  Words expected(100, 1);
  expected[2] = 7;
  EXPECT_EQ(records, expected);
  EXPECT_EQ(jobs[1].ran_on_gpus, 500);
}

}  // namespace
}  // namespace tallywalk
