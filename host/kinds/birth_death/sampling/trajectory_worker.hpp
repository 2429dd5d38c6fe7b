// The shared loop of the methods that draw every event of a trajectory.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "host/base/cancellation.hpp"
#include "host/kinds/birth_death/sampling/sampler.hpp"
#include "host/schedule/backend.hpp"
#include "kernels/birth_death/launcher.hpp"

namespace tallywalk {

/// How a step's observations are to be read.
struct ObservationCoding {
  /// The population that the step calls state 0.
  std::int64_t origin = 0;
  /// Whether an even row ends a run of observations, and is not a single one.
  bool by_sojourns = false;
};

/// Adds observations to the counts. Runs of observations are carried from each time to the next, so
/// they cost one addition a time however many there are. Both ends of a sojourn must be in the
/// list.
void add_observations(std::span<const kernels::CountedObservation> observations,
                      ObservationCoding coding, PopulationCounts& counts);

/// Returns `make()` for a GPU, and null for a CPU.
template <class Launcher, class Make>
std::unique_ptr<Launcher> gpu_launcher_if(const Device& device, Make make) {
  return make_launcher<Launcher>(device, [] { return nullptr; }, make);
}

/// The longest trajectories of a range would leave most lanes idle. So `run` leaves them to go on
/// beside the next range, and `take` finishes them. A GPU hands its last few to the CPU, which runs
/// each several times as fast and gives the same counts.
template <class Tables, class State>
class TrajectoryWorker : public Worker {
 public:
  using Launcher = kernels::TrajectoryLauncher<Tables, State>;

  /// Either launcher may be null.
  TrajectoryWorker(const Ensemble& ensemble, ObservationCoding coding,
                   std::unique_ptr<Launcher> cpu, std::unique_ptr<Launcher>&& gpu)
      : ensemble_(ensemble),
        coding_(coding),
        cpu_{std::move(cpu)},
        gpu_{std::move(gpu)},
        tally_(empty_tally(ensemble)) {
    if (cpu_.launcher && gpu_.launcher) {
      gpu_.launcher->few = few_for_a_gpu;
    }
  }

  std::uint64_t width() const final { return (gpu_.launcher ? gpu_ : cpu_).launcher->width(); }

  void run(Range range) override {
    kernels::for_each_batch(range.begin, range.end, 1 << 30,
                            [&](std::uint64_t first, std::uint32_t count) {
                              if (first >> 32 != number_high_) {
                                run_until({number_high_}, 0);
                                number_high_ = static_cast<std::uint32_t>(first >> 32);
                              }
                              run_until({number_high_, static_cast<std::uint32_t>(first), count},
                                        std::min<std::uint64_t>(width() * 3 / 4, count / 4));
                            });
  }

  std::unique_ptr<Tally> take() final {
    run_until({number_high_}, 0);
    drain(cpu_);
    drain(gpu_);
    add_counted();
    return std::exchange(tally_, empty_tally(ensemble_));
  }

 protected:
  /// Calls `launch` once, and deals with the `trajectories_` that need the host.
  virtual void advance(kernels::PendingRange& pending) = 0;
  virtual std::uint64_t unfinished() const { return running(); }

  /// Returns the number of trajectories that the next launch would go on with.
  std::uint64_t running() const { return trajectories_.size() + held(cpu_) + held(gpu_); }
  PopulationCounts& counts() { return tally_->counts; }

  std::uint64_t events() const { return tally_->work; }
  /// Adds the work of a launch that the worker did not make.
  void add_launch(std::uint64_t events, std::span<const kernels::CountedObservation> counted) {
    tally_->work += events;
    add_observations(counted, coding_, tally_->counts);
  }

  /// Sets what the next launches read. It must stay valid until this is called again.
  void set_tables(const Tables& tables) {
    tables_ = tables;
    cpu_.has_tables = gpu_.has_tables = false;
  }

  void launch(kernels::PendingRange& pending) {
    const bool on_gpu = gpu_.launcher && (pending.count > 0 || held(gpu_) > 0 ||
                                          trajectories_.size() > gpu_.launcher->few);
    Side& side = on_gpu ? gpu_ : cpu_;
    if (!std::exchange(side.has_tables, true)) {
      drain(side);
      side.launcher->load(tables_);
    }
    tally_->work += side.launcher->advance(trajectories_, pending, counted_);
    // Runs of observations cost a pass over the times for each state, so they are added in bulk.
    if (counted_.size() >= 16 * ensemble_.times.size()) {
      add_counted();
    }
  }

  /// The unfinished trajectories that no launcher holds.
  std::vector<State> trajectories_;

 private:
  /// One CPU thread draws about as many events a second as this many threads of a GPU.
  static constexpr std::uint32_t few_for_a_gpu = 128;

  struct Side {
    std::unique_ptr<Launcher> launcher;
    bool has_tables = false;
  };

  static std::uint64_t held(const Side& side) { return side.launcher ? side.launcher->held() : 0; }

  /// Runs until all of `pending` have begun, and at most `left` trajectories are unfinished.
  void run_until(kernels::PendingRange pending, std::uint64_t left) {
    while (pending.count > 0 || unfinished() > left) {
      advance(pending);
      check_cancellation();
    }
  }

  void drain(const Side& side) {
    if (side.launcher) {
      side.launcher->take_counts(counted_);
    }
  }

  void add_counted() {
    add_observations(counted_, coding_, tally_->counts);
    counted_.clear();
  }

  const Ensemble& ensemble_;
  ObservationCoding coding_;
  Side cpu_;
  Side gpu_;
  Tables tables_;
  std::uint32_t number_high_ = 0;
  std::vector<kernels::CountedObservation> counted_;
  std::unique_ptr<PopulationTally> tally_;
};

}  // namespace tallywalk
