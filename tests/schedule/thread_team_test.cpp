#include "host/schedule/thread_team.hpp"

#include <gmock/gmock.h>

#include <thread>

#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

constexpr ChunkLimits small_chunks = {.fewest = 4, .most = 50};

TEST(ParallelLoop, VisitsEachItemOnce) {
  for (const int threads : {1, 4}) {
    for (const std::uint64_t count : {0, 3, 10'007}) {
      std::vector<int> visits(count);
      const Options options{.threads = threads};
      ParallelLoop loop(count, small_chunks, options);
      loop.run([&] {
        loop.for_each_chunk([&](Range chunk) {
          for (std::uint64_t item = chunk.begin; item < chunk.end; ++item) {
            ++visits[item];
          }
        });
      });
      EXPECT_THAT(visits, testing::Each(1));
    }
  }
}

/// Only an exception from a cancellation check ends this.
void wait_for_cancellation() {
  while (true) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    check_cancellation();
  }
}

TEST(ParallelLoop, TheFirstErrorStopsTheOtherThreads) {
  const Options options{.threads = 4};
  ParallelLoop loop(1000, small_chunks, options);
  const auto fail_first = [](Range chunk) {
    chunk.begin == 0 ? throw std::range_error("") : wait_for_cancellation();
  };
  EXPECT_THROW(loop.run([&] { loop.for_each_chunk(fail_first); }), std::range_error);
}

TEST(ParallelLoop, TheCallersThreadReportsProgressUntilTheOthersHaveFinished) {
  const auto caller = std::this_thread::get_id();
  const Options options{.threads = 2, .progress = [&](const Progress& progress) {
                          EXPECT_EQ(std::this_thread::get_id(), caller);
                          EXPECT_EQ(progress.total, 1000);
                          return false;
                        }};
  ParallelLoop loop(1000, small_chunks, options);
  const auto leave_it_to_the_other = [&] {
    if (std::this_thread::get_id() != caller) {
      loop.for_each_chunk([](Range /*chunk*/) { wait_for_cancellation(); });
    }
  };
  EXPECT_THROW(loop.run(leave_it_to_the_other), Cancelled);
}

}  // namespace
}  // namespace tallywalk
