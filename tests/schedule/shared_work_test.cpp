#include "host/schedule/shared_work.hpp"

#include <gmock/gmock.h>

#include <latch>
#include <thread>

#include "host/schedule/scheduler.hpp"
#include "host/schedule/thread_team.hpp"
#include "tests/schedule/mock_job.hpp"
#include "tests/support/errors.hpp"

namespace tallywalk {
namespace {

/// It returns only if that many threads take part.
void meet_in_a_loop(int threads) {
  std::latch all(threads);
  for_each_shared(threads, [&](std::size_t /*item*/) { all.arrive_and_wait(); });
}

void run_once_on_four_threads(const std::function<void()>& task) {
  SharedWork work;
  ThreadTeam().run(4, [&](int /*thread*/, int /*team_size*/) { work.run_once(task); });
}

TEST(SharedWork, RunsItsTaskOnceAndEachItemOnce) {
  int runs = 0;
  std::vector<int> visits(10'007);
  run_once_on_four_threads([&] {
    ++runs;
    meet_in_a_loop(4);
    for (int loop = 0; loop < 20; ++loop) {
      for_each_shared(visits.size(), [&](std::size_t k) {
        for_each_shared(2, [&](std::size_t /*inner*/) { ++visits[k]; });
      });
    }
  });
  EXPECT_EQ(runs, 1);
  EXPECT_THAT(visits, testing::Each(40));
}

// Item 1 fails only after item 2 has, and item 3 ends only if it is cancelled.
TEST(SharedWork, ThrowsTheErrorOfTheLowestItemAndStopsLaterOnes) {
  run_once_on_four_threads([] {
    std::latch begun(4);
    std::latch cancelled(1);
    const auto item = [&](std::size_t k) {
      begun.arrive_and_wait();
      try {
        if (k == 3) {
          while (true) {
            check_cancellation();
            std::this_thread::yield();
          }
        }
      } catch (const Cancelled&) {
        cancelled.count_down();
        throw;
      }
      if (k == 1) {
        cancelled.wait();
      }
      if (k > 0) {
        throw RunError("item " + std::to_string(k));
      }
    };
    EXPECT_THAT([&] { for_each_shared(4, item); }, fails_with<RunError>("item 1"));
  });
}

TEST(SharedWork, StartsATaskAgainAfterItFailed) {
  SharedWork work;
  int runs = 0;
  EXPECT_THROW(work.run_once([] { throw Cancelled(); }), Cancelled);
  work.run_once([&] { ++runs; });
  work.run_once([&] { ++runs; });
  EXPECT_EQ(runs, 1);
}

TEST(SharedWork, ACancellableActionGetsItsThreadsAndCanStopThem) {
  Options options{.threads = 3};
  cancellable(options, [] { meet_in_a_loop(3); });
  options.progress = [](const Progress&) { return false; };
  const auto endless = [](std::size_t /*item*/) {
    for (;; std::this_thread::yield()) {
      check_cancellation();
    }
  };
  EXPECT_THROW(cancellable(options, [&] { for_each_shared(3, endless); }), Cancelled);
}

TEST(SharedWork, IdleWorkersOfARunHelpToMakeItsJob) {
  Plan plan{.goal = Ranges({0, 100}), .exemplar = std::make_shared<MockJob>(100)};
  plan.make_job = [](std::uint64_t /*point*/) -> std::shared_ptr<const Job> {
    meet_in_a_loop(3);
    throw RunError("all three met");
  };
  EXPECT_THAT([&] { run_plan(plan, {Backend::cpu, 3}); }, fails_with<RunError>("all three met"));
}

}  // namespace
}  // namespace tallywalk
