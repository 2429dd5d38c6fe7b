// What a kind of study gives the scheduler, which knows nothing else about it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "host/base/words.hpp"
#include "host/schedule/ranges.hpp"
#include "kernels/random/stream.hpp"
#include "tallywalk/study.hpp"

namespace tallywalk {

/// What some of a job's trajectories add up to. Merging is exact, so that its order does not
/// matter.
class Tally {
 public:
  virtual ~Tally() = default;
  /// `other` comes from the same job.
  virtual void merge(const Tally& other) = 0;
  virtual void save(Words& words) const = 0;
  /// Fills an empty tally with what `save` wrote.
  virtual void load(WordReader& words) = 0;

  /// Events, or steps with warm-up. The worker adds to it; the scheduler merges and saves it.
  std::uint64_t work = 0;
};

/// A tally of `Counts`, which has the same three functions.
template <class Counts>
class TallyOf final : public Tally {
 public:
  explicit TallyOf(Counts empty) : counts(std::move(empty)) {}

  static const Counts& counts_in(const Tally& tally) {
    return static_cast<const TallyOf&>(tally).counts;
  }
  void merge(const Tally& other) override { counts.merge(counts_in(other)); }
  void save(Words& words) const override { counts.save(words); }
  void load(WordReader& words) override { counts.load(words); }

  Counts counts;
};

/// Runs ranges on one CPU thread or one GPU, and keeps its buffers between them.
class Worker {
 public:
  virtual ~Worker() = default;
  /// The fewest trajectories that keep the device busy.
  virtual std::uint64_t width() const = 0;
  /// Calls `check_cancellation` at least every few hundredths of a second.
  virtual void run(Range range) = 0;
  /// Hands over the tally of the ranges run since the last call.
  virtual std::unique_ptr<Tally> take() = 0;
};

/// A study that is ready to sample. Any thread may call any of it.
class Job {
 public:
  virtual ~Job() = default;
  /// The number of trajectories or chains.
  virtual std::uint64_t size() const = 0;
  /// Every range begins at a multiple of this.
  virtual std::uint64_t grain() const { return 1; }
  /// Whether the job has kernels for a GPU.
  virtual bool runs_on_gpu() const { return true; }
  /// Whether CPUs and GPUs give it the same counts, so that it may be shared between them.
  virtual bool same_on_all_hardware() const { return false; }
  /// A tally is carried over to the same study with a larger size only if this number stays the
  /// same. It stands for whatever the job derives from its size, such as its groups of chains.
  virtual std::uint64_t layout() const { return 0; }
  /// For `run.method`.
  virtual std::string method() const = 0;
  virtual std::unique_ptr<Tally> make_tally() const = 0;
  virtual std::unique_ptr<Worker> make_worker(const Device& device) const = 0;
  /// The whole result but for `run`: the samples' summary, the reference and the verdict.
  virtual Result finish(const Tally& tally) const = 0;
};

/// Without a `point`, the streams' key is the study's seed. Point k of a sweep has its own.
std::unique_ptr<Job> make_job(const Study& study, kernels::SweepPoint point = {});

}  // namespace tallywalk
