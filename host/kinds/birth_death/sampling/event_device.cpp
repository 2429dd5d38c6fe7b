#include "host/kinds/birth_death/sampling/event_device.hpp"

#include <algorithm>
#include <utility>

#include "host/schedule/backend.hpp"
#include "kernels/birth_death/cuda/events.hpp"

namespace tallywalk {
namespace {

using kernels::CountedObservation;

/// Adds observations to the counts. Runs of observations are carried from each time to the next, so
/// they cost one addition a time however many there are. Both ends of a sojourn must be in the
/// list.
void add_observations(std::span<const CountedObservation> observations, const EventTables& tables,
                      PopulationCounts& counts) {
  std::vector<CountedObservation> lasting;
  for (const CountedObservation& seen : observations) {
    if (seen.observation.row % 2 == 0 && !tables.plan().by_sojourns) {
      counts.add(seen.observation.row / 2, tables.origin() + seen.observation.state, seen.count);
    } else {
      lasting.push_back(seen);
    }
  }
  // The beginning and the end of a run each change the count of their state from this observation
  // on.
  const auto takes_effect = [](const CountedObservation& seen) {
    return seen.observation.row / 2 + 1 - seen.observation.row % 2;
  };
  std::ranges::sort(lasting, {}, [&](const CountedObservation& seen) {
    return std::pair(seen.observation.state, takes_effect(seen));
  });
  std::uint64_t resting = 0;
  for (auto seen = lasting.begin(); seen != lasting.end(); ++seen) {
    const auto [row, state] = seen->observation;
    resting += row % 2 == 1 ? seen->count : -seen->count;
    const bool is_last = seen + 1 == lasting.end() || seen[1].observation.state != state;
    const int until = is_last ? tables.plan().observations : takes_effect(seen[1]);
    for (int time = takes_effect(*seen); time < until && resting > 0; ++time) {
      counts.add(time, tables.origin() + state, resting);
    }
    resting = is_last ? 0 : resting;
  }
}

class CpuDevice final : public EventDevice {
 public:
  explicit CpuDevice(const EventTables& tables) : tables_(tables) {}

  std::uint32_t width() const override { return kernels::cpu_trajectories; }

  void set_window(const kernels::EventPlan& plan, const RateWindow& window) override {
    rates_ = window.cpu_rates();
    grid_ = kernels::ObservationGrid::around(window.centre(), plan, most_cells);
    cells_.assign(grid_.cells(plan), 0);
  }

  std::uint64_t advance(const kernels::EventPlan& plan,
                        std::vector<kernels::TrajectoryState>& trajectories,
                        kernels::PendingRange& pending, PopulationCounts& counts) override {
    const std::uint64_t events =
        kernels::advance_on_cpu(plan, rates_, trajectories, pending, list_);
    const kernels::ObservationGrid grid = grid_;
    std::uint64_t* const cells = cells_.data();
    const int listed = list_.size;
    for (int k = 0; k < listed; ++k) {
      const kernels::Observation seen{list_.rows[k], list_.states[k]};
      if (grid.holds(seen.state)) [[likely]] {
        ++cells[grid.cell(seen)];
      } else {
        unbinned_.push_back({seen, 1});
      }
    }
    add_unbinned(counts);
    return events;
  }

  void drain(PopulationCounts& counts) override {
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
      if (cells_[cell] != 0) {
        unbinned_.push_back({grid_.observation(cell), std::exchange(cells_[cell], 0)});
      }
    }
    add_unbinned(counts);
  }

 private:
  static constexpr std::uint64_t most_cells = 1 << 20;

  void add_unbinned(PopulationCounts& counts) {
    add_observations(unbinned_, tables_, counts);
    unbinned_.clear();
  }

  const EventTables& tables_;
  kernels::CpuRates rates_;
  kernels::ObservationList list_;
  kernels::ObservationGrid grid_;
  std::vector<std::uint64_t> cells_;
  std::vector<CountedObservation> unbinned_;
};

class GpuDevice final : public EventDevice {
 public:
  GpuDevice(const EventTables& tables, std::unique_ptr<kernels::GpuEvents> gpu)
      : tables_(tables), gpu_(std::move(gpu)) {}

  std::uint32_t width() const override { return gpu_->width(); }

  void set_window(const kernels::EventPlan& plan, const RateWindow& window) override {
    gpu_->set_window(plan, window.table(), window.first(), window.centre());
  }

  std::uint64_t advance(const kernels::EventPlan& plan,
                        std::vector<kernels::TrajectoryState>& trajectories,
                        kernels::PendingRange& pending, PopulationCounts& counts) override {
    std::vector<CountedObservation> spilled;
    const std::uint64_t events = gpu_->advance(plan, trajectories, pending, spilled);
    add_observations(spilled, tables_, counts);
    return events;
  }

  void drain(PopulationCounts& counts) override {
    add_observations(gpu_->take_counts(), tables_, counts);
  }

 private:
  const EventTables& tables_;
  std::unique_ptr<kernels::GpuEvents> gpu_;
};

}  // namespace

std::unique_ptr<EventDevice> make_event_device(const Device& device, const EventTables& tables) {
  return make_launcher<EventDevice>(
      device, [&] { return std::make_unique<CpuDevice>(tables); },
      [&] {
        return std::make_unique<GpuDevice>(tables,
                                           kernels::make_gpu_events(device.index, tables.plan()));
      });
}

}  // namespace tallywalk
