// Real-valued chains as a launcher takes them, and what every launcher can do.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/mcmc/step/parameters.hpp"
#include "kernels/program/program.hpp"
#include "tallywalk/samplers.hpp"

namespace tallywalk::kernels {

static_assert(lags == max_lag);

/// The program's results are a statement's two parameters, or the first if the second is a
/// constant.
struct StatementArguments {
  Program program;
  std::optional<double> constant;
};

/// The tables that a `Segment` points to, which documents them, and the model.
struct SamplerPlan {
  StreamKey key;
  int variables = 0;
  u64 warmup = 0;
  u64 steps = 0;
  u64 keep = 0;
  u64 thin = 1;

  bool is_gibbs = false;
  Program density;
  DensityFunction density_function;
  ProposalFunction proposal_function;
  std::vector<Statement> statements;
  std::vector<StatementArguments> arguments;

  std::vector<double> starts;
  bool scatters = false;
  bool forgives = false;
  /// Empty if no variable has any.
  std::vector<double> bounds;
  std::vector<double> step_scale;
  std::vector<float> step_factor;
  u64 stretch_until = 0;
  u32 stretches = 1;
  std::vector<Standardisation> standardisations;

  int statement_normals() const;
  /// Roughly the instructions that one step of one chain costs.
  double cost() const;
  /// For a batch, with the tables on the host. The launcher adds its own buffers.
  Segment segment(u32 first_chain, u32 chains) const;
};

struct ChainFault {
  /// A `Fault`, plus the number of the update.
  int code;
  std::vector<double> point;
};

/// The fault of the first chain that has one, given the rows of a batch's state.
std::optional<ChainFault> first_fault(const Segment& segment, const double* state);

/// Runs one batch of chains at a time, on one CPU thread or one GPU.
class McmcLauncher {
 public:
  virtual ~McmcLauncher() = default;
  /// The most chains in a batch.
  virtual u32 capacity() const = 0;
  /// Starts a batch. Returns a power of two, no multiple of which a leg's counted steps may span.
  virtual u32 open(u32 first_chain, u32 chains) = 0;
  /// A fault may be reported some legs late, but is by the last.
  virtual std::optional<ChainFault> advance(u64 first_step, u32 steps) = 0;
  /// Adds the finished batch to the tally, and returns its kept draws.
  virtual std::vector<double> close() = 0;
  /// Hands over the `TallyWords` of the batches closed since the last call, or none.
  virtual std::vector<u64> take() = 0;
};

}  // namespace tallywalk::kernels
