// Runs the birth-death event step on one GPU.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/birth_death/step/observation_grid.hpp"
#include "kernels/birth_death/step/parameters.hpp"

namespace tallywalk::kernels {

/// Runs the event step in one stream, with its own buffers. Any CUDA failure throws a `RunError`.
class GpuEvents {
 public:
  virtual ~GpuEvents() = default;

  /// Returns the number of threads in a launch.
  virtual u64 width() const = 0;
  /// Loads the rates of the states from `first`, and counts observations around `centre` in shared
  /// memory. Call `take_counts` first, because this drops the counts.
  virtual void set_window(const EventPlan& plan, std::span<const FloatPair> rates, i32 first,
                          i32 centre) = 0;
  /// Does what `advance_on_cpu` does, for a fraction of a second. Observations are counted on the
  /// device, but for those too far apart for its counters, which are appended to `spilled`.
  virtual u64 advance(const EventPlan& plan, std::vector<TrajectoryState>& trajectories,
                      PendingRange& pending, std::vector<CountedObservation>& spilled) = 0;
  /// Returns the observations counted since the last call.
  virtual std::vector<CountedObservation> take_counts() = 0;
};

/// Copies the tables that `plan` points to onto the device.
std::unique_ptr<GpuEvents> make_gpu_events(int device, const EventPlan& plan);

}  // namespace tallywalk::kernels
