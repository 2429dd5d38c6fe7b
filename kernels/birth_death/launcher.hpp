// The interfaces of the birth-death launchers, which run a step on a CPU thread or on a GPU. Any
// CUDA failure throws a `DeviceError`.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "kernels/birth_death/binned_populations.hpp"
#include "kernels/birth_death/step/parameters.hpp"
#include "kernels/launcher.hpp"

namespace tallywalk::kernels {

/// Runs a step that draws every event. A lane or thread whose trajectory ends takes the next one.
template <class StepTables, class State>
class TrajectoryLauncher {
 public:
  /// What the step reads. Its field `observed` is an `ObservedStates`.
  using Tables = StepTables;

  virtual ~TrajectoryLauncher() = default;

  /// The fewest trajectories that keep the device busy.
  virtual u32 width() const = 0;
  /// The number of unfinished trajectories that the launcher keeps for its next call.
  virtual u32 held() const { return 0; }
  /// Sets the tables, which must serve the trajectories that are held. This drops the counts, so
  /// call `take_counts` first.
  virtual void load(const Tables& tables) = 0;
  /// Advances the trajectories that it holds and `trajectories`, and begins `pending` ones, for a
  /// fraction of a second. Returns the number of events. Leaves in `trajectories` all that need the
  /// host, and any other unfinished ones that it does not hold. Appends some of their observations
  /// to `counted`, and keeps the rest for `take_counts`.
  virtual u64 advance(std::vector<State>& trajectories, PendingRange& pending,
                      std::vector<CountedObservation>& counted) = 0;
  virtual void take_counts(std::vector<CountedObservation>& counted) = 0;

  /// A GPU gives up its trajectories when no more than this many are left.
  u32 few = 0;
};

using CpuRates = std::variant<LineRates, QuadraticRates, TabledRates>;

/// What the event step reads while its trajectories are in one window of states.
struct EventWindow {
  EventPlan plan;
  ObservedStates observed;
  /// The quickest form that gives the values of `table`.
  CpuRates rates;
  /// The rates of the states from `first`, as far as a block of events can reach.
  std::span<const FloatPair> table;
  i32 first = 0;
};

/// What the thinning step reads. Later tables differ only in having pieces appended to the bounds.
struct ThinningTables {
  ThinningPlan plan;
  ObservedStates observed;
};

using EventLauncher = TrajectoryLauncher<EventWindow, TrajectoryState>;
using ThinningLauncher = TrajectoryLauncher<ThinningTables, ThinnedState>;

/// Takes the populations of direct draws.
class PopulationSink {
 public:
  virtual ~PopulationSink() = default;

  /// Throws if a population is over `largest_population`.
  virtual void add(u32 observation, std::span<const double> states) = 0;
  virtual void add(const BinnedPopulations& binned) = 0;
};

/// Runs the direct step on batches of trajectories, which go through the observations together.
class DirectLauncher : public Launcher {
 public:
  /// Draws the populations of a batch at `observation`, and perhaps at some later ones. Returns the
  /// next observation, to call it with until there is none. The batch's numbers share their high
  /// word.
  virtual u32 advance(u64 first, u32 count, u32 observation, PopulationSink& sink) = 0;
  /// Gives the sink the populations that `advance` has kept back.
  virtual void drain(PopulationSink& sink) = 0;
};

}  // namespace tallywalk::kernels
