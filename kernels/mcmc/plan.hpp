// Real-valued chains as a launcher takes them, and what every launcher can do.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "kernels/launcher.hpp"
#include "kernels/mcmc/step/parameters.hpp"
#include "kernels/program/program.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk::kernels {

static_assert(lags == max_lag);

/// The target's log density in the coordinates in which the chains move: a program, or a function.
struct TargetDensity {
  Program program;
  DensityFunction function;

  /// Roughly the instructions that one point costs.
  double cost() const;
};

/// The lines of a Gibbs sweep or of a proposal.
struct StatementList {
  struct Line {
    Statement statement;
    /// Gives the distribution's parameters, or only the first if the second is the `constant`.
    Program arguments;
    std::optional<double> constant;
    /// Gives the log density of a line that is no draw.
    Program conditional;
    /// How often one step evaluates `conditional`.
    double evaluations = 0;
  };

  std::vector<Line> lines;

  int normals() const;
  /// Whether every line draws from a normal distribution.
  bool has_only_normals() const;
  double cost() const;
};

// Each move below owns the tables that its step reads. `Segment` documents them.

struct RandomWalkPlan {
  std::vector<double> scale;
  std::vector<float> factor;
};

struct StatedProposalPlan : StatementList {};

struct HamiltonianPlan {
  /// The results are the log density and then each partial derivative. The second program leaves
  /// out the log density. Both are empty if there is a `function`.
  Program value_and_gradient;
  Program gradient;
  GradientFunction function;

  std::vector<double> factor;
  std::vector<double> scale;
  std::vector<double> left;
  std::vector<double> right;
  std::vector<Trajectory> trajectories;
  double greedy_rise = std::numeric_limits<double>::infinity();

  double mean_leapfrog_steps() const;
};

struct GibbsPlan : StatementList {
  std::vector<double> update_scales;
};

using MovePlan =
    std::variant<RandomWalkPlan, StatedProposalPlan, ProposalFunction, HamiltonianPlan, GibbsPlan>;

/// Gives the address at which a launcher's device can read a table of the host.
using TableMapping = std::function<const void*(std::span<const std::byte>)>;

/// A run of chains. The tables are those that a `Segment` points to, which documents them.
struct SamplerPlan {
  StreamKey key;
  int variables = 0;
  u64 warmup = 0;
  u64 steps = 0;
  u64 keep = 0;
  u64 thin = 1;

  TargetDensity density;
  MovePlan move;
  std::vector<double> starts;
  /// The step that each chain adds to its start, if any.
  std::optional<RandomWalkPlan> scatter;
  bool rejects_undefined = false;
  std::vector<double> bounds;
  std::vector<double> transform;

  /// Gives the reported columns from the variables. With no results, they are the variables.
  Program report;
  std::vector<i32> monitors;
  std::vector<Standardisation> standardisations;
  std::vector<Binning> binnings;

  TallyColumns columns() const;
  /// Whether a position must be mapped onto the bounds of `transform` to give the variables. A
  /// Gibbs sweep uses that table only within its Metropolis updates.
  bool is_unconstrained() const {
    return !transform.empty() && !std::holds_alternative<GibbsPlan>(move);
  }
  /// The rows of a chain's state, with those of its move.
  int state_rows() const;
  /// Roughly the instructions that one step of one chain costs.
  double cost() const;
  /// The most steps of so many chains that may run between two checks for cancellation.
  u64 steps_between_checks(u64 chains) const;
  /// Describes the run. Without a `mapping`, the tables are the plan's own.
  Segment segment(const TableMapping& mapping = {}) const;
  /// Fills in the numbers of a batch's chains. The launcher adds its own buffers.
  void assign_batch(Segment& segment, u32 first_chain, u32 chains) const;
};

struct ChainFault {
  /// A `Fault`, plus the number of the update.
  int code;
  std::vector<double> point;
};

/// Returns the fault of the first chain that has one, given the rows of a batch's state.
std::optional<ChainFault> first_fault(const Segment& segment, const double* state);

/// Runs one batch of chains at a time.
class McmcLauncher : public Launcher {
 public:
  /// Starts a batch. Returns a power of two, no multiple of which a segment's counted steps may
  /// span.
  virtual u32 open(u32 first_chain, u32 chains) = 0;
  /// Runs a segment. A fault may be reported some segments late, but is by the last.
  virtual std::optional<ChainFault> advance(u64 first_step, u32 steps) = 0;
  /// Adds the finished batch to the tally, and returns its kept draws.
  virtual std::vector<double> close() = 0;
  /// Hands over the `TallyWords` of the batches closed since the last call, or none.
  virtual std::vector<u64> take() = 0;
};

}  // namespace tallywalk::kernels
