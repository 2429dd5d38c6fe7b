// The interface that a kind of study implements for the scheduler.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "host/base/words.hpp"
#include "host/schedule/ranges.hpp"
#include "kernels/random/stream.hpp"
#include "tallywalk/study.hpp"

namespace tallywalk {

/// The sums over some of a job's trajectories. Merging is exact, so its order does not matter.
class Tally {
 public:
  virtual ~Tally() = default;
  /// Adds another tally of the same job.
  virtual void merge(const Tally& other) = 0;
  virtual void save(Words& words) const = 0;
  /// Fills an empty tally with what `save` wrote, in this release or in that of `words.version()`.
  virtual void load(WordReader& words) = 0;

  /// The number of events, or of steps with warm-up. The worker adds to it, and the scheduler
  /// merges and saves it.
  std::uint64_t work = 0;
  /// The `sampler_version` of the oldest release that drew any of the counts.
  int drawn_by = sampler_version;
};

/// Makes a `Tally` of any `Counts` that has `merge`, `save` and `load`.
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
  /// Adds these trajectories to the worker's tally. It calls `check_cancellation` at least every
  /// few hundredths of a second.
  virtual void run(Range range) = 0;
  /// Hands over the tally of the ranges run since the last call.
  virtual std::unique_ptr<Tally> take() = 0;
};

/// A range of one small point of a sweep, which shares a GPU launch with those of other points.
class SharedRange {
 public:
  virtual ~SharedRange() = default;
  /// Runs `all` in one launch. They come from jobs of one kind, and include this one.
  virtual void launch(std::span<SharedRange* const> all, const Device& gpu) = 0;
  /// Finishes the last few trajectories on the CPU, and returns the tally of the whole range. It
  /// returns null if the launch left too many, so that a `Worker` must run the range again.
  virtual std::unique_ptr<Tally> finish() = 0;
};

/// The `Job::compile_seconds` of a kernel around a few short formulas.
inline constexpr double short_compile_seconds = 0.35;

/// A study that is ready to sample. All of its functions are thread-safe.
class Job {
 public:
  virtual ~Job() = default;
  /// The number of trajectories or chains.
  virtual std::uint64_t size() const = 0;
  /// Whether the job has kernels for a GPU.
  virtual bool runs_on_gpu() const { return true; }
  /// Whether CPUs and GPUs give it the same counts, so that it may be shared between them.
  virtual bool same_on_all_hardware() const { return false; }
  /// Roughly how long NVRTC and the driver take to compile its kernels, or 0 if they are built in.
  virtual double compile_seconds() const { return 0; }
  /// The number of GPU threads that one trajectory can keep busy.
  virtual double gpu_threads_each() const { return 1; }
  /// Roughly how long one AVX-512 core would take to sample it all. A job whose counts depend on
  /// the hardware works this out from the study, without a clock. The others are timed instead.
  virtual double estimated_core_seconds() const { return 0; }
  /// The name of the sampling method, which results give as `run.method`.
  virtual std::string method() const = 0;
  /// The `sampler_version` of the release in which this sampler's counts last changed.
  virtual int version() const { return 1; }
  /// Whether the counts of an older version follow the same law, so that new ones can join them.
  virtual bool pools_versions() const { return true; }
  virtual std::unique_ptr<Tally> make_tally() const = 0;
  virtual std::unique_ptr<Worker> make_worker(const Device& device) const = 0;
  /// Whether the job has a kernel that serves several points at once. Its counts must be the same
  /// on all hardware.
  virtual bool shares_launches() const { return false; }
  /// Prepares a range for that kernel. It returns null if the range needs launches of its own.
  virtual std::unique_ptr<SharedRange> share(Range /*range*/) const { return nullptr; }
  /// The whole result but for `run`: the samples' summary, the reference and the verdict.
  virtual Result finish(const Tally& tally) const = 0;
  /// A copy of `result` with the paths of its first few trajectories, replayed for a plot.
  virtual std::optional<Result> with_example_paths(const Result& /*result*/) const { return {}; }

  /// If this is false, `finish` computes no reference, and gives the `skipped_verdict`.
  bool with_reference = true;
};

inline Verdict skipped_verdict() {
  return {.reason = "the study has reference = false"};
}

/// `job.finish(tally)`, with a note if an older version of the sampler drew some of the counts.
Result result_of(const Job& job, const Tally& tally);

}  // namespace tallywalk
