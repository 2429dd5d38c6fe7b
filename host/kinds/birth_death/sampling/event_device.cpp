#include "host/kinds/birth_death/sampling/event_device.hpp"

#include <algorithm>
#include <utility>

#include "host/schedule/backend.hpp"
#include "kernels/birth_death/cuda/events.hpp"

namespace tallywalk {
namespace {

using kernels::CountedObservation;

/// Adds sightings to the counts. Those that last are carried from each time to the next, so they
/// cost one addition a time however many there are. Both ends of a stay must be among them.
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
  // Either kind changes the count of its state from this observation on.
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
        loose_.push_back({seen, 1});
      }
    }
    add_loose(counts);
    return events;
  }

  void drain(PopulationCounts& counts) override {
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
      if (cells_[cell] != 0) {
        loose_.push_back({grid_.observation(cell), std::exchange(cells_[cell], 0)});
      }
    }
    add_loose(counts);
  }

 private:
  static constexpr std::uint64_t most_cells = 1 << 20;

  void add_loose(PopulationCounts& counts) {
    add_observations(loose_, tables_, counts);
    loose_.clear();
  }

  const EventTables& tables_;
  kernels::CpuRates rates_;
  kernels::ObservationList list_;
  kernels::ObservationGrid grid_;
  std::vector<std::uint64_t> cells_;
  std::vector<CountedObservation> loose_;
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
