// The tuning that each move of a real-valued chain reads.
#pragma once

#include "../../random/family.hpp"

namespace tallywalk::kernels {

/// How a line of a Gibbs sweep updates its variable. A line of a proposal is always a `draw`.
enum class UpdateKind : i32 { draw, discrete, metropolis };

/// One line `variable ~ ...` of a Gibbs sweep or of a proposal.
struct Statement {
  /// The distribution of a `draw`.
  Family family;
  i32 variable;
  UpdateKind kind = UpdateKind::draw;

  /// Whether the line is a draw that transforms one standard normal and needs no other variate.
  TALLYWALK_INLINE constexpr bool takes_normal() const {
    return kind == UpdateKind::draw && (family == Family::normal || family == Family::lognormal);
  }
};

/// A `discrete` update chooses among at most this many whole numbers.
inline constexpr double max_discrete_values = 1e6;

/// The random-walk step scale * (factor z), for standard normals z.
struct NormalStep {
  const double* scale;
  /// A lower triangle, packed by rows. It is null for independent variables.
  const float* factor;
};

inline constexpr int max_metric_rank = 16;
/// A metric's rank is padded with zero columns to a multiple of this.
inline constexpr int metric_rank_step = 4;

/// The matrix A that maps a momentum to a velocity, so that A A' is the inverse mass matrix. It is
/// the lower triangle `factor`, packed by rows, or if that is null, diag(scale) + left right'.
struct Metric {
  const double* factor;
  const double* scale;
  /// Each holds `rank` columns, one after another.
  const double* left;
  const double* right;
  int rank;
};

/// The leapfrog integration of one Hamiltonian step.
struct Trajectory {
  double step_size;
  u32 leapfrog_steps;
};

struct HamiltonianTuning {
  Metric metric;
  /// Step t of every chain uses entry t % `trajectory_count`.
  const Trajectory* trajectories;
  u32 trajectory_count;
  /// A proposal that raises the log density by more than this is always accepted. It is finite only
  /// while the pilot searches for the posterior.
  double greedy_rise;
};

/// A Hamiltonian step is a divergence if its energy rises by more than this.
inline constexpr double divergent_energy_error = 10;

}  // namespace tallywalk::kernels
