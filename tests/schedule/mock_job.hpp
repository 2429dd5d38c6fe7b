// A job that only notes which of its trajectories were run.
#pragma once

#include <atomic>

#include "host/schedule/scheduler.hpp"

namespace tallywalk {

/// The trajectories that were run, and how many there were with any repeats.
struct Coverage {
  Ranges ranges;
  std::uint64_t count = 0;

  void merge(const Coverage& other) {
    ranges.add(other.ranges);
    count += other.count;
  }
  void save(Words& words) const {
    append_ranges(words, ranges);
    words.push_back(count);
  }
  void load(WordReader& words) { *this = {read_ranges(words), words.word()}; }
};

class MockJob final : public Job {
 public:
  explicit MockJob(std::uint64_t size) : size_(size) {}

  std::uint64_t size() const override { return size_; }
  bool runs_on_gpu() const override { return has_kernels; }
  bool same_on_all_hardware() const override { return !estimate; }
  double estimated_core_seconds() const override { return *estimate; }
  std::string method() const override { return "mock"; }
  std::unique_ptr<Tally> make_tally() const override {
    return std::make_unique<TallyOf<Coverage>>(Coverage());
  }
  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return std::make_unique<MockWorker>(*this, device);
  }
  bool shares_launches() const override { return shares; }
  std::unique_ptr<SharedRange> share(Range range) const override {
    return std::make_unique<MockSharedRange>(*this, range);
  }
  Result finish(const Tally& /*tally*/) const override { return {}; }

  bool has_kernels = false;
  bool shares = false;
  /// Whether a shared launch finishes the job's range. It may throw instead.
  std::function<bool()> finishes = [] { return true; };
  mutable std::atomic<int> shared_launches = 0;
  /// With an estimate, the job's counts depend on the hardware.
  std::optional<double> estimate;
  /// It is called for the ranges that run on a CPU.
  std::function<void(Range)> on_range = [](Range) {};
  std::function<void(int)> on_gpu_range = [](int /*gpu*/) {};
  mutable std::atomic<std::uint64_t> ran_on_gpus = 0;
  mutable std::atomic<std::uint64_t> ran = 0;

 private:
  class MockSharedRange final : public SharedRange {
   public:
    MockSharedRange(const MockJob& job, Range range) : job_(job), range_(range) {}
    void launch(std::span<SharedRange* const> all, const Device& /*gpu*/) override {
      ++job_.shared_launches;
      for (SharedRange* each : all) {
        auto& shared = static_cast<MockSharedRange&>(*each);
        shared.coverage_.merge({Ranges(shared.range_), shared.range_.size()});
      }
    }
    std::unique_ptr<Tally> finish() override {
      return job_.finishes() ? std::make_unique<TallyOf<Coverage>>(coverage_) : nullptr;
    }

   private:
    const MockJob& job_;
    Range range_;
    Coverage coverage_;
  };

  class MockWorker final : public Worker {
   public:
    MockWorker(const MockJob& job, Device device) : job_(job), device_(std::move(device)) {}
    std::uint64_t width() const override { return 20; }
    void run(Range range) override {
      if (device_.backend == Backend::cuda) {
        job_.on_gpu_range(device_.index);
        job_.ran_on_gpus += range.size();
      } else {
        job_.on_range(range);
      }
      job_.ran += range.size();
      coverage_.merge({Ranges(range), range.size()});
    }
    std::unique_ptr<Tally> take() override {
      return std::make_unique<TallyOf<Coverage>>(std::exchange(coverage_, {}));
    }

   private:
    const MockJob& job_;
    Device device_;
    Coverage coverage_;
  };

  std::uint64_t size_;
};

/// A point's record is 1 if each of its trajectories was counted once, and 0 otherwise.
inline Plan checking_plan(const MockJob& job, std::uint64_t points, Words& records,
                          Store* store = nullptr) {
  Plan plan = plan_of(job);
  plan.points = points;
  plan.saves = store != nullptr;
  plan.store = store;
  plan.finish = [](std::uint64_t /*point*/, const Job& done, const LoadedPart& total) {
    const Coverage& coverage = TallyOf<Coverage>::counts_in(*total.tally);
    return Words{coverage.ranges == Ranges({0, done.size()}) && coverage.count == done.size() ? 1U
                                                                                              : 0U};
  };
  records.assign(points, 0);
  plan.receive = [&records](std::uint64_t point, const Words& record) {
    records[point] += record[0];
  };
  return plan;
}

}  // namespace tallywalk
