// Keeps the event step supplied with rates, wherever its trajectories wander.
#include <algorithm>
#include <optional>

#include "host/kinds/birth_death/sampling/event_path.hpp"
#include "host/kinds/birth_death/sampling/rate_window.hpp"
#include "host/kinds/birth_death/sampling/trajectory_worker.hpp"
#include "kernels/birth_death/cpu/launchers.hpp"
#include "kernels/birth_death/cuda/launchers.hpp"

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
    if (tables_.plan().first_observation > 0) {
      counts().add(0, tables_.origin() + tables_.modal_start(), range.size());
    }
    TrajectoryWorker::run(range);
  }

 private:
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
