// Runs batches of a reaction network's trajectories on a CPU thread or on a GPU.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/launcher.hpp"
#include "kernels/reactions/network.hpp"
#include "kernels/reactions/value_sums.hpp"

namespace tallywalk::kernels {

/// A launcher throws this when a trajectory cannot go on.
struct ReactionFailure {
  ReactionError error;
  u64 number;
  /// The trajectory's variables at that moment. Only a replay fills them in.
  std::vector<double> variables = {};
};

/// Observations, or outcomes, of trajectories in a batch. Each has a row of `width` values, which
/// are stored by column. Outcomes count as the observation after the last.
template <class T>
struct ObservationRows {
  /// The low words of the trajectories' numbers.
  u32* numbers;
  i32* observations;
  StridedValues<T> values;
  int width;
  int size;
};

/// A histogram that a GPU has counted. Its bins are 2^shift wide, and the first holds `low`.
struct CountedBins {
  i64 low;
  i64 high;
  int shift;
  std::span<const u32> counts;
};

/// Receives what the trajectories of a batch give: one by one from a CPU, and reduced from a GPU.
class ReactionSink {
 public:
  virtual ~ReactionSink() = default;
  virtual void add_rows(const ObservationRows<i32>& rows) = 0;
  virtual void add_rows(const ObservationRows<double>& rows) = 0;
  /// The most bins that one of a cell's `Histograms` may have, or 0 if the cell has no such one.
  virtual std::size_t most_bins(std::size_t cell, int histogram) = 0;
  virtual void add_sums(std::size_t cell, const ValueSums& sums) = 0;
  virtual void add_bins(std::size_t cell, int histogram, const CountedBins& bins) = 0;
  virtual void add_checksums(std::span<const u64> checksums) = 0;
};

class ReactionLauncher : public Launcher {
 public:
  /// Simulates a batch, and returns the number of its events.
  virtual u64 run(u64 first, u32 count, ReactionSink& sink) = 0;
};

/// The source of `reactions_kernel` for a network's structure, and what its formulas read.
struct PrintedNetwork {
  std::string text;
  std::vector<double> tables;
  std::vector<double> numbers;
};

/// The network must outlive the launchers.
std::unique_ptr<ReactionLauncher> make_cpu_reaction_launcher(const CompiledNetwork& network);
std::unique_ptr<ReactionLauncher> make_gpu_reaction_launcher(int device,
                                                             const CompiledNetwork& network,
                                                             const PrintedNetwork& printed);

/// Simulates one trajectory on this thread, only to throw its failure. By itself, one that runs
/// away reaches `max_events` several times sooner than among the lanes of a CPU, and far sooner
/// than on a GPU.
void try_alone(const CompiledNetwork& network, u64 number);

struct RecordedEvent {
  double time;
  /// The time since the last event, in the plan's units. It is meant for waits that are too short
  /// for `time` to show, and leaves out any step that ended at a boundary.
  float wait;
  i32 reaction;
};

/// The course of a trajectory that was simulated again.
struct Replay {
  u64 number = 0;
  /// The variables before anything happened.
  std::vector<double> start;
  std::vector<RecordedEvent> events;
  /// The variable coefficients of those events, in order.
  std::vector<double> coefficients;
  /// The values that the trajectory gave, as far as it got.
  std::vector<double> values;
  /// The time and the populations at the start and after each change, if they were asked for.
  std::vector<double> states;
  /// A replay that ran out of events is cut off after its last one.
  bool complete = false;
};

struct ReplayRequest {
  u64 first = 0;
  u32 count = 0;
  /// The replay stops once it has taken about this many steps.
  u64 most_steps = ~u64{0};
  bool with_events = false;
  bool with_states = false;
};

/// Simulates trajectories again on the CPU, and hands each to `receive` when it ends.
void replay_trajectories(const CompiledNetwork& network, const ReplayRequest& request,
                         const std::function<void(const Replay&)>& receive);

}  // namespace tallywalk::kernels
