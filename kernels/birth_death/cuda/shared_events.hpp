// Runs the event step of several small studies in one launch on a GPU.
#pragma once

#include "kernels/birth_death/launcher.hpp"

namespace tallywalk::kernels {

/// One study's part in a shared launch.
struct SharedEvents {
  /// The window must fit a grid of at most this many counters.
  static constexpr u64 most_cells = 1 << 18;
  /// A trajectory should have no more events than this on average, since the launch is short.
  static constexpr u64 most_mean_events = 20'000;

  EventWindow window;
  /// The launch takes from these the trajectories that it begins.
  PendingRange pending;
  /// Roughly how many events they have in all.
  u64 expected_events = 0;

  /// What the launch gives, as `TrajectoryLauncher::advance` does.
  u64 events = 0;
  std::vector<TrajectoryState> unfinished = {};
  std::vector<CountedObservation> counted = {};
};

/// The number of CUDA calls does not depend on the number of studies. Those that the device has no
/// memory for are left as they are.
void launch_shared_events(int device, std::span<SharedEvents* const> studies);

}  // namespace tallywalk::kernels
