// Keeps the event step supplied with rates, wherever its trajectories wander.
#include <algorithm>
#include <optional>

#include "host/base/cancellation.hpp"
#include "host/kinds/birth_death/sampling/event_device.hpp"
#include "host/kinds/birth_death/sampling/event_path.hpp"
#include "host/kinds/birth_death/sampling/sampler.hpp"

namespace tallywalk {
namespace {

using kernels::TrajectoryState;

/// Trajectories begin in the main window, which widens as they leave it. Those that go further than
/// it can follow are deferred, and finished together in a second window that moves with them.
class EventWorker final : public Worker {
 public:
  EventWorker(const EventTables& tables, const Ensemble& ensemble, const Device& device)
      : tables_(tables),
        ensemble_(ensemble),
        plan_(tables.plan()),
        device_(make_event_device(device, tables)),
        main_window_(tables, tables.modal_start()),
        tally_(empty_tally(ensemble)) {}

  std::uint64_t width() const override { return device_->width(); }

  void run(Range range) override {
    if (plan_.first_observation > 0) {
      tally_->counts.add(0, tables_.origin() + tables_.modal_start(), range.size());
    }
    kernels::for_each_batch(range.begin, range.end, device_->capacity(),
                            [&](std::uint64_t first, std::uint32_t count) {
                              plan_.number_high = static_cast<std::uint32_t>(first >> 32);
                              run_piece({static_cast<std::uint32_t>(first), count});
                            });
  }

  std::unique_ptr<Tally> take() override {
    device_->drain(tally_->counts);
    return std::exchange(tally_, empty_tally(ensemble_));
  }

 private:
  void run_piece(kernels::PendingRange pending) {
    while (pending.count > 0) {
      run_in(main_window_, pending);
      while (!deferred_.empty()) {
        kernels::PendingRange none;
        run_in(resume_deferred(), none);
      }
    }
  }

  /// Runs until no trajectory is left in `window`. No new trajectory begins while many are
  /// deferred.
  void run_in(RateWindow& window, kernels::PendingRange& pending) {
    while (true) {
      kernels::PendingRange none;
      kernels::PendingRange& source = deferred_.size() < width() ? pending : none;
      if (trajectories_.empty() && source.count == 0) {
        return;
      }
      load_window(window);
      tally_->work += device_->advance(plan_, trajectories_, source, tally_->counts);
      std::erase_if(trajectories_, [&](const TrajectoryState& trajectory) {
        return !continues_in(trajectory, window);
      });
      check_cancellation();
    }
  }

  /// Tells whether the trajectory goes on in `window`, which is widened for it if need be.
  bool continues_in(const TrajectoryState& trajectory, RateWindow& window) {
    const bool inside = window.holds(trajectory.state);
    if (!inside || trajectory.events >= plan_.max_events) {
      tables_.check(trajectory);
    }
    if (trajectory.observation == plan_.observations) {
      return false;
    }
    if (inside || window.widen_to(trajectory.state)) {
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
      loaded_ = nullptr;
    }
    const auto resumed = std::ranges::partition(deferred_, [&](const TrajectoryState& trajectory) {
      return !second_window_->widen_to(trajectory.state);
    });
    trajectories_.assign(resumed.begin(), resumed.end());
    deferred_.erase(resumed.begin(), resumed.end());
    return *second_window_;
  }

  /// Gives the device the window, if it does not have it as it is now.
  void load_window(const RateWindow& window) {
    if (loaded_ != &window || plan_.low != window.low() || plan_.high != window.high()) {
      device_->drain(tally_->counts);
      plan_.low = window.low();
      plan_.high = window.high();
      device_->set_window(plan_, window);
      loaded_ = &window;
    }
  }

  const EventTables& tables_;
  const Ensemble& ensemble_;
  kernels::EventPlan plan_;
  std::unique_ptr<EventDevice> device_;
  RateWindow main_window_;
  std::optional<RateWindow> second_window_;
  const RateWindow* loaded_ = nullptr;
  std::vector<TrajectoryState> trajectories_;
  std::vector<TrajectoryState> deferred_;
  std::unique_ptr<PopulationTally> tally_;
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
