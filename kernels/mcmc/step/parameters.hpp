// What the steps of real-valued chains read and write.
#pragma once

#include "../../random/stream.hpp"
#include "moves.hpp"
#include "tally_layout.hpp"

// Unrolls a loop over a chain's variables on a GPU, which keeps a small chain in registers. Rare
// work is not unrolled there, which saves time in compiling.
#if defined(__CUDA_ARCH__)
#define TALLYWALK_UNROLL_VARIABLES _Pragma("unroll(Workspace::unrolling)")
#define TALLYWALK_NO_UNROLL _Pragma("unroll 1")
#else
#define TALLYWALK_UNROLL_VARIABLES
#define TALLYWALK_NO_UNROLL
#endif

namespace tallywalk::kernels {

/// Why a chain stopped. Update k of a sweep gives `first_update + k`.
enum class Fault : i32 { none, density, proposal, first_update };

/// The rows in which each chain keeps its state between segments. The position comes first.
struct StateRows {
  int variables;

  TALLYWALK_INLINE int log_density() const { return variables; }
  TALLYWALK_INLINE int accepted() const { return variables + 1; }
  TALLYWALK_INLINE int divergences() const { return variables + 2; }
  TALLYWALK_INLINE int fault() const { return variables + 3; }
  /// The rows from here on belong to the move.
  TALLYWALK_INLINE int size() const { return variables + 4; }
};

/// The rows that a Hamiltonian move adds to `StateRows`.
struct HamiltonianRows {
  int variables;

  /// The chain multiplies each step size by exp of this. Only the pilot sets it.
  TALLYWALK_INLINE int log_step_factor() const { return StateRows{variables}.size(); }
  /// The number of proposals that ended where the density is 0, without having diverged.
  TALLYWALK_INLINE int blocked() const { return log_step_factor() + 1; }
  TALLYWALK_INLINE int gradient(int k) const { return log_step_factor() + 2 + k; }
  TALLYWALK_INLINE int size() const { return gradient(variables); }
};

/// Some consecutive steps of a batch of chains. In every table of rows, a chain has one column.
struct Segment {
  StreamKey key;
  int variables;
  TallyColumns columns;
  u32 first_chain;
  u32 chains;
  /// The distance between rows of `state` and of `sums`.
  u64 stride;
  /// Steps are numbered from the start of the warm-up. A segment never spans the end of the warm-up
  /// or of the first half of the counted steps.
  u64 first_step;
  u32 steps;
  u64 warmup;
  u64 counted_steps;

  /// Each group's starting position, followed by its log density.
  const double* starts;
  /// Whether each chain adds one normal step to its start.
  bool scatters;
  /// Whether a proposal whose density is undefined is rejected, instead of stopping the run.
  bool rejects_undefined;
  /// The low and high end of each variable, outside which a proposal is rejected; or null.
  const double* bounds;
  /// The low and high end of each variable, for moves that work in unconstrained coordinates.
  const double* transform;
  NormalStep step;
  /// Its `trajectories` are null for any other move.
  HamiltonianTuning hamiltonian;
  /// The step size of each line of a Gibbs sweep that is a Metropolis update.
  const double* update_scales;
  /// The columns of data that formulas printed for a GPU read.
  const double* data;
  double* state;

  const Standardisation* standardisations;
  const Binning* binnings;
  /// For each row of the state up to the log density, the column that monitors it, or -1.
  const i32* monitors;
  double* sums;
  double* products;
  /// The first `detailed_chains` of the batch have columns in `details` and in `window`, whose rows
  /// are `detail_stride` apart. On a CPU every chain has a column in the window.
  u32 detailed_chains;
  u64 detail_stride;
  double* details;
  /// The latest counted steps, with a row for each column. Step t has the place t & window_mask.
  double* window;
  u32 window_mask;
  /// The first `kept_chains` of the batch store every `thin`-th draw, by chain and then column.
  double* kept;
  u32 kept_chains;
  u64 thin;
  u64 kept_length;
  u64* tally;

  TALLYWALK_INLINE bool is_counted() const { return first_step >= warmup; }
  TALLYWALK_INLINE u64 first_counted() const { return first_step - warmup; }
  TALLYWALK_INLINE int half() const { return first_counted() < counted_steps / 2 ? 0 : 1; }
  TALLYWALK_INLINE u64 product_stride() const {
    return columns.is_small() ? stride : detail_stride;
  }
  TALLYWALK_INLINE double* state_row(int row) const { return state + row * stride; }
  TALLYWALK_INLINE double* draws(u64 counted, int k) const {
    return window + ((counted & window_mask) * columns.size() + k) * detail_stride;
  }
  TALLYWALK_INLINE double* kept_draws(u32 lane, int k) const {
    return kept + (u64{lane} * columns.reported + k) * kept_length;
  }
};

/// The argument of a kernel that advances chains, with `gpu_segment_threads` threads a block.
struct GpuSegment {
  Segment segment;
  /// A chain that meets a fault sets this to 1.
  u32* stopped;
};

inline constexpr u32 gpu_segment_threads = 128;
/// More variables would not fit a thread's registers, and unrolled they take seconds to compile.
inline constexpr int most_unrolled_variables = 24;

}  // namespace tallywalk::kernels
