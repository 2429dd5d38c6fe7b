#include "host/schedule/scheduler.hpp"

#include <gmock/gmock.h>

#include <array>
#include <bitset>
#include <deque>
#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "host/base/cancellation.hpp"
#include "tests/schedule/mock_job.hpp"
#include "tests/support/properties.hpp"

namespace tallywalk {
namespace {

class MemoryStore final : public Store {
 public:
  bool has_finished(std::uint64_t /*point*/) const override { return false; }
  Parts recall(std::uint64_t point) override { return saved_[point]; }
  void keep(std::uint64_t point, Parts parts, const Words& /*record*/) override {
    saved_[point] = std::move(parts);
  }
  void save(std::map<std::uint64_t, Parts> unfinished) override {
    unfinished.merge(saved_);
    saved_ = std::move(unfinished);
  }

 private:
  std::map<std::uint64_t, Parts> saved_;
};

/// Ranks that are threads of this process. Each is alone on its node.
class LocalRanks {
 public:
  class Rank final : public Communicator {
   public:
    Rank(LocalRanks& network, RankInfo rank_info) : network_(network), rank_info_(rank_info) {}
    RankInfo rank_info() const override { return rank_info_; }
    void send(int to, Channel channel, Words words) override {
      const std::lock_guard lock(network_.mutex_);
      network_.boxes_[{to, channel}].push_back({rank_info_.rank, std::move(words)});
    }
    std::optional<Message> poll(Channel channel) override {
      const std::lock_guard lock(network_.mutex_);
      std::deque<Message>& box = network_.boxes_[{rank_info_.rank, channel}];
      if (box.empty()) {
        return std::nullopt;
      }
      Message message = std::move(box.front());
      box.pop_front();
      return message;
    }
    void flush() override {}
    std::vector<Words> gather_on_node(const Words& words) override { return {words}; }

   private:
    LocalRanks& network_;
    RankInfo rank_info_;
  };

  /// What each rank threw, or "".
  std::vector<std::string> run(int count, const Plan& plan, const Options& options) {
    std::vector<std::future<std::string>> ranks;
    ranks.reserve(count);
    for (int rank = 0; rank < count; ++rank) {
      ranks.push_back(std::async(std::launch::async, [&, rank]() -> std::string {
        Rank communicator(*this, {rank, count});
        try {
          run_plan(plan, options, &communicator);
          return "";
        } catch (const Error& error) {
          return error.what();
        }
      }));
    }
    std::vector<std::string> errors;
    std::ranges::transform(ranks, std::back_inserter(errors), &std::future<std::string>::get);
    for (const auto& [address, box] : boxes_) {
      EXPECT_TRUE(box.empty()) << "rank " << address.first << " left a message unread";
    }
    return errors;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<int, Communicator::Channel>, std::deque<Communicator::Message>> boxes_;
};

TEST(Ranges, BehaveLikeSetsOfNumbers) {
  using Bits = std::bitset<64>;
  const auto fill = [](const std::vector<std::array<std::uint8_t, 2>>& ends, Ranges& ranges) {
    Bits bits;
    for (const auto [first, length] : ends) {
      const Range range{first % 56U, first % 56U + length % 8U};
      ranges.add(range);
      bits |= ((1ULL << range.size()) - 1) << range.begin;
    }
    return bits;
  };
  using Ends = std::vector<std::array<std::uint8_t, 2>>;
  expect_always([&](const Ends& first, const Ends& second) {
    Ranges a;
    Ranges b;
    const Bits a_bits = fill(first, a);
    const Bits b_bits = fill(second, b);
    RC_ASSERT(a.count() == a_bits.count());
    RC_ASSERT(a.list().size() == (a_bits & ~(a_bits << 1)).count());
    RC_ASSERT(a.without(b).count() == (a_bits & ~b_bits).count());
    RC_ASSERT(a.overlaps(b) == (a_bits & b_bits).any());
  });
}

TEST(Scheduler, RunsEachTrajectoryOnceOnAnyThreadsAndRanks) {
  for (const int ranks : {1, 2, 5}) {
    for (const auto [points, size] :
         {std::array<std::uint64_t, 2>{1, 5}, {1, 20'003}, {3, 9'001}, {300, 77}}) {
      const MockJob job(size);
      Words records;
      const auto errors =
          LocalRanks().run(ranks, checking_plan(job, points, records), {.threads = 3});
      EXPECT_THAT(errors, testing::Each(""));
      EXPECT_THAT(records, testing::Each(1)) << ranks << " ranks, " << points << " points";
      EXPECT_EQ(job.ran, points * size);
    }
  }
}

TEST(Scheduler, RunsInsideACallersParallelRegion) {
  std::array<std::uint64_t, 2> counted = {};
#pragma omp parallel for num_threads(2)
  for (std::uint64_t& count : counted) {
    count = TallyOf<Coverage>::counts_in(*sample_job(MockJob(8'000), {.threads = 4}).tally).count;
  }
  EXPECT_THAT(counted, testing::Each(8'000));
}

TEST(Scheduler, ExtendsAStoredSample) {
  for (const int ranks : {1, 3}) {
    MemoryStore store;
    Words records;
    LocalRanks().run(ranks, checking_plan(MockJob(1'003), 1, records, &store), {.threads = 2});
    const MockJob larger(2'005);
    LocalRanks().run(ranks, checking_plan(larger, 1, records, &store), {.threads = 2});
    EXPECT_EQ(records, Words{1});
    EXPECT_EQ(larger.ran, 1'002);

    // A part that reaches past a smaller sample cannot be cut down to it.
    const MockJob smaller(500);
    LocalRanks().run(ranks, checking_plan(smaller, 1, records, &store), {.threads = 2});
    EXPECT_EQ(records, Words{1});
  }
}

TEST(Scheduler, KeepsFinishedRangesWhenAWorkerIsStoppedMidway) {
  MemoryStore store;
  Words records;
  MockJob job(50'000);
  const auto stop = [&](const Progress& /*progress*/) { return job.ran == 0; };
  job.on_range = [](Range range) {
    // The first range is slow enough to be handed in, and the second never ends.
    std::this_thread::sleep_for(range.begin == 0 ? std::chrono::milliseconds(300)
                                                 : std::chrono::milliseconds(0));
    while (range.begin > 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      check_cancellation();
    }
  };
  EXPECT_THROW(run_plan(checking_plan(job, 1, records, &store), {.threads = 1, .progress = stop}),
               Cancelled);

  const MockJob again(50'000);
  run_plan(checking_plan(again, 1, records, &store), {.threads = 2});
  EXPECT_EQ(records, Words{1});
  EXPECT_EQ(again.ran, 50'000 - job.ran);
  EXPECT_GT(job.ran, 0);
}

// The run outlasts the period of saving, so ranks flush and rank 0 saves while workers submit.
TEST(Scheduler, ARunThatIsCancelledOnSeveralRanksResumesWithoutRepeats) {
  for (const std::uint64_t points : {1, 20}) {
    MemoryStore store;
    Words records;
    MockJob slow(1'000'000);
    slow.on_range = [](Range range) {
      std::this_thread::sleep_for(std::chrono::microseconds(100) * range.size());
    };
    const auto start = std::chrono::steady_clock::now();
    const auto stop_later = [&](const Progress& /*progress*/) {
      return std::chrono::steady_clock::now() - start < std::chrono::milliseconds(1300);
    };
    EXPECT_THAT(LocalRanks().run(3, checking_plan(slow, points, records, &store),
                                 {.threads = 3, .progress = stop_later}),
                testing::Each("interrupted"));

    const MockJob rest(1'000'000);
    LocalRanks().run(2, checking_plan(rest, points, records, &store), {.threads = 2});
    EXPECT_THAT(records, testing::Each(1));
    EXPECT_LT(rest.ran, points * 1'000'000);
  }
}

TEST(Scheduler, AnErrorOnOneRankEndsAllWithItsMessage) {
  MockJob job(100'000);
  job.on_range = [](Range range) {
    if (range.begin <= 70'000 && 70'000 < range.end) {
      throw RunError("trajectory 70000 ran away", "", "stop it");
    }
  };
  Words records;
  EXPECT_THAT(LocalRanks().run(4, checking_plan(job, 1, records), {.threads = 2}),
              testing::Each("trajectory 70000 ran away\n  hint: stop it"));
}

TEST(Scheduler, APointsErrorSparesTheOthersButADevicesDoesNot) {
  const MockJob good(5'000);
  MockJob bad(5'000);
  Words records;
  Plan plan = checking_plan(good, 4, records);
  plan.make_job = [&](std::uint64_t point) { return plan_of(point == 2 ? bad : good).exemplar; };
  plan.fail = [](std::uint64_t /*point*/, Error& /*error*/) { return Words{7}; };

  bad.on_range = [](Range /*range*/) { throw RunError("too many events"); };
  EXPECT_THAT(LocalRanks().run(3, plan, {.threads = 2}), testing::Each(""));
  EXPECT_EQ(records, (Words{1, 1, 7, 1}));

  bad.on_range = [](Range /*range*/) { throw DeviceError("the card fell off"); };
  EXPECT_THAT(LocalRanks().run(3, plan, {.threads = 2}), testing::Each("the card fell off"));
}

}  // namespace
}  // namespace tallywalk
