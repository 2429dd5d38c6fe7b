// Keeps the event step supplied with rates, wherever its trajectories wander.
#include <algorithm>
#include <cassert>
#include <optional>

#include "host/kinds/birth_death/sampling/event_path.hpp"
#include "host/kinds/birth_death/sampling/rate_window.hpp"
#include "host/kinds/birth_death/sampling/trajectory_worker.hpp"
#include "kernels/birth_death/cpu/launchers.hpp"
#include "kernels/birth_death/cuda/launchers.hpp"
#include "kernels/birth_death/cuda/shared_events.hpp"

namespace tallywalk {
namespace {

using kernels::TrajectoryState;

/// Trajectories begin in the main window, which widens as they leave it. Those that go further than
/// it can follow are deferred, and finished together in a second window that moves with them.
class EventWorker final : public TrajectoryWorker<kernels::EventWindow, TrajectoryState> {
 public:
  EventWorker(const EventTables& tables, const Ensemble& ensemble, const Device& device)
      : TrajectoryWorker(
            ensemble, {tables.origin(), tables.plan().by_sojourns},
            kernels::make_cpu_event_launcher(),
            gpu_launcher_if<kernels::EventLauncher>(
                device,
                [&] { return kernels::make_gpu_event_launcher(device.index, tables.plan()); })),
        tables_(tables),
        main_window_(tables, tables.modal_start()) {
    set_tables(main_window_.view());
  }

  void run(Range range) override {
    count_starts(range.size());
    TrajectoryWorker::run(range);
  }

  /// Runs the first few of a range, which show how long and how far trajectories go. Returns the
  /// others as work for a shared launch, or nothing if they would not suit one.
  std::optional<kernels::SharedEvents> begin_shared(Range range) {
    assert(range.end <= UINT32_MAX);
    const auto size = static_cast<std::uint32_t>(range.size());
    const std::uint32_t trial = std::min(size / 8 + 1, most_trials);
    kernels::PendingRange pending = {0, static_cast<std::uint32_t>(range.begin), trial};
    while (pending.count > 0 || unfinished() > 0) {
      if (events() > trial * kernels::SharedEvents::most_mean_events) {
        return std::nullopt;
      }
      advance(pending);
    }
    main_window_.grow();
    const kernels::EventWindow window = main_window_.view();
    const kernels::ObservedStates& states = window.observed;
    if (second_window_ ||
        kernels::ObservationGrid::around(states, kernels::SharedEvents::most_cells).width <=
            states.high - states.low) {
      return std::nullopt;
    }
    set_tables(window);
    count_starts(size);
    return kernels::SharedEvents{window, {0, pending.next, size - trial}, events() * size / trial};
  }

  /// Takes over the work of the shared launch, and runs the trajectories that it did not begin.
  void end_shared(kernels::SharedEvents launched) {
    add_launch(launched.events, launched.counted);
    trajectories_ = std::move(launched.unfinished);
    sort_out_trajectories();
    const std::uint64_t next = launched.pending.next;
    TrajectoryWorker::run({next, next + launched.pending.count});
  }

 private:
  static constexpr std::uint32_t most_trials = 64;

  /// An observation at the start needs no step.
  void count_starts(std::uint64_t trajectories) {
    if (tables_.plan().first_observation > 0) {
      counts().add(0, tables_.origin() + tables_.modal_start(), trajectories);
    }
  }

  std::uint64_t unfinished() const override { return running() + deferred_.size(); }

  /// No new trajectory begins while many are deferred, or until those in the second window are
  /// done.
  void advance(kernels::PendingRange& pending) override {
    const bool may_begin = pending.count > 0 && deferred_.size() < width();
    if (running() == 0) {
      const bool resumes = !deferred_.empty() && (window_ != &main_window_ || !may_begin);
      if (resumes || window_ != &main_window_) {
        window_ = resumes ? &resume_deferred() : &main_window_;
        set_tables(window_->view());
      }
    }
    kernels::PendingRange none = {pending.number_high};
    launch(may_begin && window_ == &main_window_ ? pending : none);
    sort_out_trajectories();
  }

  /// Keeps the trajectories that go on in the present window, and widens it for them.
  void sort_out_trajectories() {
    // Each widening costs a GPU a launch, so it goes further when many trajectories wait for it.
    const std::int64_t extra = std::ssize(trajectories_) / 16;
    const std::int32_t size = window_->size();
    std::erase_if(trajectories_,
                  [&](const TrajectoryState& one) { return !continues(one, extra); });
    if (window_->size() != size) {
      set_tables(window_->view());
    }
  }

  /// Tells whether the trajectory goes on in the present window, which is widened if need be.
  bool continues(const TrajectoryState& trajectory, std::int64_t extra) {
    const bool inside = window_->holds(trajectory.state);
    if (!inside || trajectory.events >= tables_.plan().max_events) {
      tables_.check(trajectory);
    }
    if (trajectory.observation == tables_.plan().observations) {
      return false;
    }
    if (inside || window_->widen_to(trajectory.state, extra)) {
      return true;
    }
    deferred_.push_back(trajectory);
    return false;
  }

  /// Moves the second window to a deferred trajectory, and resumes all that are in it.
  RateWindow& resume_deferred() {
    const std::int32_t state = deferred_.front().state;
    if (!second_window_) {
      second_window_.emplace(tables_, state);
    } else if (!second_window_->holds(state)) {
      second_window_->move_to(state);
    }
    const auto resumed = std::ranges::partition(deferred_, [&](const TrajectoryState& trajectory) {
      return !second_window_->widen_to(trajectory.state);
    });
    trajectories_.assign(resumed.begin(), resumed.end());
    deferred_.erase(resumed.begin(), resumed.end());
    return *second_window_;
  }

  const EventTables& tables_;
  RateWindow main_window_;
  std::optional<RateWindow> second_window_;
  RateWindow* window_ = &main_window_;
  std::vector<TrajectoryState> deferred_;
};

class SharedEventRange final : public SharedRange {
 public:
  SharedEventRange(const EventTables& tables, const Ensemble& ensemble, Range range)
      : worker_(tables, ensemble, Device{}),
        size_(range.size()),
        work_(worker_.begin_shared(range)) {}

  bool suits_a_launch() const { return work_.has_value(); }

  void launch([[maybe_unused]] std::span<SharedRange* const> all,
              [[maybe_unused]] const Device& gpu) override {
    if constexpr (built_with_cuda) {
      std::vector<kernels::SharedEvents*> studies;
      for (SharedRange* range : all) {
        studies.push_back(&*static_cast<SharedEventRange*>(range)->work_);
      }
      kernels::launch_shared_events(gpu.index, studies);
    }
  }

  std::unique_ptr<Tally> finish() override {
    if (work_->pending.count + work_->unfinished.size() > size_ / 8) {
      return nullptr;
    }
    worker_.end_shared(std::move(*work_));
    return worker_.take();
  }

 private:
  EventWorker worker_;
  std::uint64_t size_;
  std::optional<kernels::SharedEvents> work_;
};

class EventSampler final : public PopulationSampler {
 public:
  EventSampler(const Process& process, const Ensemble& ensemble, kernels::StreamKey key)
      : ensemble_(ensemble), tables_(process, ensemble, key) {
    tables_.check({.state = tables_.modal_start()});
  }

  std::string method() const override { return "events"; }

  std::unique_ptr<Worker> make_worker(const Device& device) const override {
    return std::make_unique<EventWorker>(tables_, ensemble_, device);
  }

  bool shares_launches() const override { return true; }

  std::unique_ptr<SharedRange> share(Range range) const override {
    auto shared = std::make_unique<SharedEventRange>(tables_, ensemble_, range);
    return shared->suits_a_launch() ? std::move(shared) : nullptr;
  }

  Path path(std::uint64_t number, std::size_t most_jumps) const override {
    return replay_events(tables_, ensemble_.times, number, most_jumps);
  }

 private:
  const Ensemble& ensemble_;
  EventTables tables_;
};

}  // namespace

std::unique_ptr<PopulationSampler> make_event_sampler(const Process& process,
                                                      const Ensemble& ensemble,
                                                      kernels::StreamKey key) {
  return std::make_unique<EventSampler>(process, ensemble, key);
}

}  // namespace tallywalk
