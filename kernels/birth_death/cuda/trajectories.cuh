// The host's side of a kernel whose body is `run_trajectories`.
#pragma once

#include <cstring>

#include "kernels/birth_death/launcher.hpp"
#include "kernels/cuda/reduce.cuh"

namespace tallywalk::kernels {

/// What the launcher needs to know of its kernel.
struct TrajectoryKernel {
  /// The number of its blocks that the device runs at once.
  u64 resident_blocks;
  /// The number of counters that a block has in shared memory.
  u64 near_cells;
  /// The most observations that one round can add.
  u32 observations_per_round;
  /// A power of two of rounds that take under a tenth of a second.
  u32 rounds;
};

/// The part of a GPU's `TrajectoryLauncher` that does not depend on its step. Buffers are allocated
/// when a launch first needs them, and a small study has one launch and one download.
template <class Tables, class State>
class GpuTrajectoryLauncher : public TrajectoryLauncher<Tables, State> {
 public:
  explicit GpuTrajectoryLauncher(int device) : stream_(device) {}

  u32 width() const final { return blocks_ * trajectory_threads; }
  u32 held() const final { return held_; }

  void load(const Tables& tables) final {
    load_step(tables);
    const ObservedStates& observed = tables.observed;
    far_ = ObservationGrid::around(observed, far_cells_);
    near_ = ObservationGrid::around(
        {observed.observations, far_.first, far_.first + far_.width - 1, observed.centre},
        kernel_.near_cells);
    may_spill_ = far_.width <= observed.high - observed.low;
    results_.resize(counter_words + far_.cells());
    if (keeps_counts()) {
      results_.zero();
    }
  }

  u64 advance(std::vector<State>& trajectories, PendingRange& pending,
              std::vector<CountedObservation>& counted) final {
    const TrajectoryLaunch work = prepare(trajectories, pending);
    const std::size_t words = keeps_counts() ? counter_words : results_.size();
    check(cudaMemsetAsync(results_.data(), 0, words * sizeof(Counter), stream_.get()),
          "clearing memory");
    enqueue(work);

    const std::vector<Counter> results = results_.download(words);
    LaunchCounters counters{};
    std::memcpy(&counters, results.data(), sizeof(counters));
    for (u32 cell = 0; cell < words - counter_words; ++cell) {
      if (const Counter count = results[counter_words + cell]; count > 0) {
        counted.push_back({far_.observation(cell), count});
      }
    }
    for (const Observation observation : spill_.download(counters.spilled)) {
      counted.push_back({observation, 1});
    }
    pending.skip(std::min(counters.claimed, pending.count));
    collect(counters, pending, trajectories);
    return counters.events;
  }

  void take_counts(std::vector<CountedObservation>& counted) final {
    if (!keeps_counts()) {
      return;
    }
    for (const auto [word, count] : take_counted_cells(stream_, results_)) {
      if (word >= counter_words) {
        counted.push_back({far_.observation(word - counter_words), count});
      }
    }
  }

 protected:
  /// Sizes the launches. A small card gets fewer threads and counters, so that each kind of buffer
  /// takes at most an eighth of its memory.
  void fit_to(const TrajectoryKernel& kernel) {
    kernel_ = kernel;
    const u64 share = stream_.free_bytes() / 8;
    const u64 bytes_per_thread =
        2 * most_claimed * sizeof(State) +
        (spills_per_thread + kernel.observations_per_round) * sizeof(Observation);
    blocks_ =
        std::clamp<u64>(share / bytes_per_thread / trajectory_threads, 1, kernel.resident_blocks);
    far_cells_ = std::min(most_far_cells, share / sizeof(CountedCell));
  }

  /// Copies the step's own tables to the device.
  virtual void load_step(const Tables& tables) = 0;
  /// Launches the kernel on `work.threads` threads.
  virtual void enqueue(const TrajectoryLaunch& work) = 0;

  GpuStream stream_;

 private:
  static constexpr u64 most_far_cells = u64{1} << 23;
  /// A grid of up to this many cells comes back with each launch's counters.
  static constexpr u32 most_copied_cells = 1 << 15;
  static constexpr u32 spills_per_thread = 7;
  static constexpr u32 polls_per_launch = 64;
  static constexpr u32 counter_words = sizeof(LaunchCounters) / sizeof(Counter);

  bool keeps_counts() const { return far_.cells() > most_copied_cells; }

  /// Describes a launch of the held trajectories, as many of `trajectories` as there is room for,
  /// and `pending`.
  TrajectoryLaunch prepare(std::vector<State>& trajectories, PendingRange pending) {
    resume(trajectories);
    const u64 items = u64{held_} + pending.count;
    const u32 busy = std::min<u64>(items, width());
    const u32 threads = (busy + trajectory_threads - 1) / trajectory_threads * trajectory_threads;
    const u32 claim = std::clamp<u64>(items / width() / 32, 1, most_claimed);
    GpuArray<State>& unfinished = lists_[1 - holding_];
    unfinished.resize(std::min<u64>(items, u64{threads} * most_claimed));
    const u32 spill_limit = threads * spills_per_thread;
    spill_.resize(may_spill_ ? spill_limit + threads * kernel_.observations_per_round : 0);
    return {.threads = threads,
            .resumed = lists_[holding_].data(),
            .resumed_count = held_,
            .pending = pending,
            .claim = claim,
            .rounds = kernel_.rounds,
            .poll_mask = (kernel_.rounds - 1) / polls_per_launch,
            .most_idle = threads - std::min(threads, std::max(busy / 2, this->few)),
            .unfinished = unfinished.data(),
            .unfinished_room = static_cast<u32>(unfinished.size()),
            .counters = reinterpret_cast<LaunchCounters*>(results_.data()),
            .counts = {near_, far_, results_.data() + counter_words, spill_.data(), spill_limit}};
  }

  /// Moves trajectories from the host to the end of the held ones.
  void resume(std::vector<State>& trajectories) {
    GpuArray<State>& list = lists_[holding_];
    const std::size_t room = held_ > 0 ? list.size() - held_ : std::size_t{width()} * most_claimed;
    const std::size_t count = std::min(trajectories.size(), room);
    if (held_ == 0) {
      list.resize(count);
    }
    copy(list.data() + held_, trajectories.data() + (trajectories.size() - count), count);
    held_ += count;
    trajectories.resize(trajectories.size() - count);
  }

  /// Holds a launch's suspended trajectories unless they are few, and fetches all the others.
  void collect(const LaunchCounters& counters, PendingRange pending,
               std::vector<State>& trajectories) {
    holding_ = 1 - holding_;
    const GpuArray<State>& list = lists_[holding_];
    const auto fetch = [&](std::size_t first, std::size_t count) {
      trajectories.resize(trajectories.size() + count);
      copy(trajectories.data() + (trajectories.size() - count), list.data() + first, count);
    };
    fetch(list.size() - counters.stopped, counters.stopped);
    held_ = counters.suspended;
    if (pending.count == 0 && trajectories.size() + held_ <= this->few) {
      fetch(0, std::exchange(held_, 0));
    }
  }

  void copy(State* to, const State* from, std::size_t count) const {
    if (count > 0) {
      check(cudaMemcpyAsync(to, from, count * sizeof(State), cudaMemcpyDefault, stream_.get()),
            "copying");
      stream_.wait();
    }
  }

  TrajectoryKernel kernel_{};
  u32 blocks_ = 1;
  u64 far_cells_ = 0;
  ObservationGrid near_;
  ObservationGrid far_;
  bool may_spill_ = false;
  /// A launch reads the `held_` trajectories of list `holding_`, and writes the other list.
  GpuArray<State> lists_[2] = {GpuArray<State>(stream_), GpuArray<State>(stream_)};
  int holding_ = 0;
  u32 held_ = 0;
  /// The `LaunchCounters`, and then the cells of the far grid.
  GpuArray<Counter> results_{stream_};
  GpuArray<Observation> spill_{stream_};
};

}  // namespace tallywalk::kernels
