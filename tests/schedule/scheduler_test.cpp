#include "host/schedule/scheduler.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <array>
#include <bitset>
#include <deque>
#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "host/base/cancellation.hpp"

namespace tallywalk {
namespace {

/// The blocks that were run, as their first number and their size.
struct Blocks {
  std::multiset<std::pair<std::uint64_t, std::uint64_t>> seen;

  void merge(const Blocks& other) { seen.insert(other.seen.begin(), other.seen.end()); }
  void save(Words& words) const {
    words.push_back(seen.size());
    for (const auto& [first, size] : seen) {
      words.insert(words.end(), {first, size});
    }
  }
  void load(WordReader& words) {
    for (std::uint64_t left = words.length(); left > 0; --left) {
      seen.insert({words.word(), words.word()});
    }
  }
};

constexpr std::uint64_t block = 8;

Blocks blocks_of(Range range) {
  Blocks blocks;
  for (std::uint64_t first = range.begin; first < range.end; first += block) {
    blocks.seen.insert({first, std::min(block, range.end - first)});
  }
  return blocks;
}

class BlockJob final : public Job {
 public:
  explicit BlockJob(std::uint64_t size) : size_(size) {}

  std::uint64_t size() const override { return size_; }
  std::uint64_t grain() const override { return block; }
  std::uint64_t layout() const override { return its_layout; }
  bool runs_on_gpu() const override { return false; }
  std::string method() const override { return "blocks"; }
  std::unique_ptr<Tally> make_tally() const override {
    return std::make_unique<TallyOf<Blocks>>(Blocks());
  }
  std::unique_ptr<Worker> make_worker(const Device& /*device*/) const override {
    return std::make_unique<BlockWorker>(*this);
  }
  Result finish(const Tally& /*tally*/) const override { return {}; }

  std::uint64_t its_layout = 0;
  std::function<void(Range)> on_range = [](Range) {};
  mutable std::atomic<std::uint64_t> ran = 0;

 private:
  class BlockWorker final : public Worker {
   public:
    explicit BlockWorker(const BlockJob& job) : job_(job) {}
    std::uint64_t width() const override { return 20; }
    void run(Range range) override {
      job_.on_range(range);
      job_.ran += range.size();
      blocks_.merge(blocks_of(range));
    }
    std::unique_ptr<Tally> take() override {
      return std::make_unique<TallyOf<Blocks>>(std::exchange(blocks_, {}));
    }

   private:
    const BlockJob& job_;
    Blocks blocks_;
  };

  std::uint64_t size_;
};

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

/// Ranks that are threads of this process.
class Post {
 public:
  class Rank final : public Communicator {
   public:
    Rank(Post& post, RankInfo rank_info) : post_(post), rank_info_(rank_info) {}
    RankInfo rank_info() const override { return rank_info_; }
    void send(int to, Channel channel, Words words) override {
      const std::lock_guard lock(post_.mutex_);
      post_.boxes_[{to, channel}].push_back({rank_info_.rank, std::move(words)});
    }
    std::optional<Message> poll(Channel channel) override {
      const std::lock_guard lock(post_.mutex_);
      std::deque<Message>& box = post_.boxes_[{rank_info_.rank, channel}];
      if (box.empty()) {
        return std::nullopt;
      }
      Message message = std::move(box.front());
      box.pop_front();
      return message;
    }
    void flush() override {}

   private:
    Post& post_;
    RankInfo rank_info_;
  };

  /// What each rank threw, or "".
  std::vector<std::string> run(int count, const Plan& plan, int threads) {
    std::vector<std::future<std::string>> ranks;
    ranks.reserve(count);
    for (int rank = 0; rank < count; ++rank) {
      ranks.push_back(std::async(std::launch::async, [&, rank]() -> std::string {
        Rank peers(*this, {rank, count, rank, count});
        try {
          run_plan(plan, {.threads = threads}, &peers);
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

/// A point's record is 1 if each of its blocks was counted once, and 0 otherwise.
Plan checking_plan(const BlockJob& job, std::uint64_t points, Words& records,
                   Store* store = nullptr) {
  Plan plan = plan_of(job);
  plan.points = points;
  plan.saves = store != nullptr;
  plan.store = store;
  plan.finish = [](std::uint64_t /*point*/, const Job& done, const Counted& counted) {
    const Blocks& blocks = TallyOf<Blocks>::counts_in(*counted.tally);
    return Words{blocks.seen == blocks_of({0, done.size()}).seen ? 1U : 0U};
  };
  records.assign(points, 0);
  plan.receive = [&records](std::uint64_t point, const Words& record) {
    records[point] += record[0];
  };
  return plan;
}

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
  EXPECT_TRUE(rc::check([&](const Ends& first, const Ends& second) {
    Ranges a;
    Ranges b;
    const Bits a_bits = fill(first, a);
    const Bits b_bits = fill(second, b);
    RC_ASSERT(a.count() == a_bits.count());
    RC_ASSERT(a.list().size() == (a_bits & ~(a_bits << 1)).count());
    RC_ASSERT(a.without(b).count() == (a_bits & ~b_bits).count());
    RC_ASSERT(a.overlaps(b) == (a_bits & b_bits).any());
  }));
}

TEST(Scheduler, RunsEachBlockOnceOnAnyThreadsAndRanks) {
  for (const int ranks : {1, 2, 5}) {
    for (const auto [points, size] :
         {std::array<std::uint64_t, 2>{1, 5}, {1, 20'003}, {3, 9'001}, {300, 77}}) {
      const BlockJob job(size);
      Words records;
      const auto errors = Post().run(ranks, checking_plan(job, points, records), 3);
      EXPECT_THAT(errors, testing::Each(""));
      EXPECT_THAT(records, testing::Each(1)) << ranks << " ranks, " << points << " points";
      EXPECT_EQ(job.ran, points * size);
    }
  }
}

TEST(Scheduler, RunsInsideACallersParallelRegion) {
  std::array<std::uint64_t, 2> counted = {};
#pragma omp parallel for num_threads(2)
  for (std::uint64_t& blocks : counted) {
    blocks =
        TallyOf<Blocks>::counts_in(*sample_job(BlockJob(8'000), {.threads = 4}).tally).seen.size();
  }
  EXPECT_THAT(counted, testing::Each(1'000));
}

TEST(Scheduler, ExtendsASampleWithoutItsShortLastBlock) {
  for (const int ranks : {1, 3}) {
    MemoryStore store;
    Words records;
    Post().run(ranks, checking_plan(BlockJob(1'003), 1, records, &store), 2);
    const BlockJob larger(2'005);
    Post().run(ranks, checking_plan(larger, 1, records, &store), 2);
    EXPECT_EQ(records, Words{1});
    EXPECT_EQ(larger.ran, 1'005);

    BlockJob regrouped(3'000);
    regrouped.its_layout = 1;
    Post().run(ranks, checking_plan(regrouped, 1, records, &store), 2);
    EXPECT_EQ(records, Words{1});
    EXPECT_EQ(regrouped.ran, 3'000);
  }
}

TEST(Scheduler, KeepsFinishedRangesWhenAWorkerIsStoppedMidway) {
  MemoryStore store;
  Words records;
  BlockJob job(50'000);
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

  const BlockJob again(50'000);
  run_plan(checking_plan(again, 1, records, &store), {.threads = 2});
  EXPECT_EQ(records, Words{1});
  EXPECT_EQ(again.ran, 50'000 - job.ran);
  EXPECT_GT(job.ran, 0);
}

TEST(Scheduler, AnErrorOnOneRankEndsAllWithItsMessage) {
  BlockJob job(100'000);
  job.on_range = [](Range range) {
    if (range.begin <= 70'000 && 70'000 < range.end) {
      throw RunError("trajectory 70000 ran away", "", "stop it");
    }
  };
  Words records;
  EXPECT_THAT(Post().run(4, checking_plan(job, 1, records), 2),
              testing::Each("trajectory 70000 ran away\n  hint: stop it"));
}

TEST(Scheduler, APointsErrorSparesTheOthersButADevicesDoesNot) {
  const BlockJob good(5'000);
  BlockJob bad(5'000);
  Words records;
  Plan plan = checking_plan(good, 4, records);
  plan.make_job = [&](std::uint64_t point) { return plan_of(point == 2 ? bad : good).exemplar; };
  plan.fail = [](std::uint64_t /*point*/, Error& /*error*/) { return Words{7}; };

  bad.on_range = [](Range /*range*/) { throw RunError("too many events"); };
  EXPECT_THAT(Post().run(3, plan, 2), testing::Each(""));
  EXPECT_EQ(records, (Words{1, 1, 7, 1}));

  bad.on_range = [](Range /*range*/) { throw DeviceError("the card fell off"); };
  EXPECT_THAT(Post().run(3, plan, 2), testing::Each("the card fell off"));
}

}  // namespace
}  // namespace tallywalk
