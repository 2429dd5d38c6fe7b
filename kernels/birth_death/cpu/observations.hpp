// How a CPU thread counts the observations of a step that draws every event.
#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "kernels/birth_death/launcher.hpp"

namespace tallywalk::kernels {

/// Observations are only listed in the loop and counted afterwards, which keeps branches out of it.
template <class State>
struct ObservationList {
  static constexpr int capacity = 4096;

  int size = 0;
  std::array<i32, capacity> rows;
  std::array<State, capacity> states;
};

/// The part of a CPU's `TrajectoryLauncher` that does not depend on its step.
template <class Interface, class State>
class CpuTrajectoryLauncher : public Interface {
 public:
  void load(const typename Interface::Tables& tables) final {
    tables_ = tables;
    const u64 wanted = least_states * observation_rows(tables.observed.observations);
    grid_ = ObservationGrid::around(tables.observed, std::clamp(wanted, usual_cells, most_cells));
    cells_.assign(grid_.cells(), 0);
  }

  void take_counts(std::vector<CountedObservation>& counted) final {
    for (u32 cell = 0; cell < cells_.size(); ++cell) {
      if (cells_[cell] != 0) {
        counted.push_back({grid_.observation(cell), std::exchange(cells_[cell], 0)});
      }
    }
  }

 protected:
  /// Counts `list_` in the grid, and appends what falls outside it to `counted`.
  void count_list(std::vector<CountedObservation>& counted) {
    const ObservationGrid grid = grid_;
    u64* const cells = cells_.data();
    const int listed = list_.size;
    for (int k = 0; k < listed; ++k) {
      const i32 row = list_.rows[k];
      const State state = list_.states[k];
      if (grid.holds(state)) [[likely]] {
        ++cells[grid.cell(row, state)];
      } else {
        counted.push_back({{row, state}, 1});
      }
    }
  }

  typename Interface::Tables tables_;
  ObservationList<State> list_;

 private:
  /// The grid may outgrow `usual_cells` to hold `least_states` at every time.
  static constexpr u64 usual_cells = 1 << 20;
  static constexpr u64 least_states = 1024;
  static constexpr u64 most_cells = 1 << 24;

  ObservationGrid grid_;
  std::vector<u64> cells_;
};

}  // namespace tallywalk::kernels
