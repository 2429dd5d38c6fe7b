// What the steps of real-valued chains read and write.
#pragma once

#include "../../lanes/exact_sum.hpp"
#include "../../random/family.hpp"
#include "../../random/stream.hpp"

namespace tallywalk::kernels {

/// One line `variable ~ family(...)` of a Gibbs sweep or of a proposal.
struct Statement {
  Family family;
  i32 variable;

  /// Whether it reads one standard normal, and not a stream of its own.
  TALLYWALK_INLINE constexpr bool takes_normal() const {
    return family == Family::normal || family == Family::lognormal;
  }
};

/// Chain k is in group k % chain_groups. A group shares its random start.
inline constexpr u32 chain_groups = 64;
/// The first chains alone add up the products of their draws at lags from 1 to `lags`.
inline constexpr u32 lagged_chains = 2048;
inline constexpr int lags = 16;

/// Why a chain stopped. Update k of a sweep gives `first_update + k`.
enum class Fault : i32 { none, density, proposal, first_update };

/// The step scale * (factor z) for standard normals z.
struct NormalStep {
  const double* scale;
  /// Row k has k + 1 entries. Null for independent variables.
  const float* factor;
  /// Before this step, step t is 4^(t % stretches) times as long, to come in from a far start.
  u64 stretch_until;
  u32 stretches;
};

/// Draws are summed and binned as z = (x - centre) / unit, which is small whatever their scale.
struct Standardisation {
  double centre;
  double inverse_unit;
};

/// Each doubling of 1 + |z| has this many bins. A bin's lowest bit is the sign of z.
inline constexpr u32 bins_per_octave = 128;
inline constexpr u32 histogram_bins = 2 * 32 * bins_per_octave;

/// The rows in which each chain keeps its state. The position comes first.
struct StateRows {
  int variables;

  TALLYWALK_INLINE int log_density() const { return variables; }
  TALLYWALK_INLINE int accepted() const { return variables + 1; }
  TALLYWALK_INLINE int fault() const { return variables + 2; }
  TALLYWALK_INLINE int size() const { return variables + 3; }
};

/// The rows in which each chain adds up its own draws z. `half` is 0 or 1, and j < k.
struct SumRows {
  int variables;

  /// Products are taken in tiles, which overhang by up to three variables.
  TALLYWALK_INLINE int padded() const { return (variables + 3) / 4 * 4; }
  TALLYWALK_INLINE int sum(int half, int k) const { return 4 * k + half; }
  TALLYWALK_INLINE int square(int half, int k) const { return 4 * k + 2 + half; }
  TALLYWALK_INLINE int product(int j, int k) const { return 4 * variables + j * padded() + k; }
  TALLYWALK_INLINE int lag(int k, int lag) const {
    return product(padded(), 2 * lags * k) + lag - 1;
  }
  /// Draw t, for t < lags.
  TALLYWALK_INLINE int early(int k, int t) const { return lag(k, lags + 1) + t; }
  TALLYWALK_INLINE int size(bool lagged) const { return lag(lagged ? variables : 0, 1); }
};

/// What a group's chains add up for each variable, after each has summed its own steps.
enum class Grouped { first_sum, second_sum, first_square, second_square, next_product, count };

/// Where the tally of all chains keeps its histograms, and the first word of each exact sum.
struct TallyWords {
  int variables;

  TALLYWALK_INLINE u64 histogram(int k) const { return u64{histogram_bins} * k; }
  TALLYWALK_INLINE u64 grouped(u32 group, int k, Grouped what) const {
    return of(k, (group * static_cast<int>(Grouped::count) + static_cast<int>(what)));
  }
  /// Of the square of a chain's mean, and of the change in its mean from one half to the other.
  TALLYWALK_INLINE u64 mean_square(int k) const { return of(k, groups_end); }
  TALLYWALK_INLINE u64 drift_square(int k) const { return of(k, groups_end + 1); }
  /// Of z_t z_(t + lag), and of z_t + z_(t + lag), for lags from 0.
  TALLYWALK_INLINE u64 lag_product(int k, int lag) const { return of(k, groups_end + 2 + 2 * lag); }
  TALLYWALK_INLINE u64 lag_sum(int k, int lag) const { return of(k, groups_end + 3 + 2 * lag); }
  TALLYWALK_INLINE u64 product(int j, int k) const { return of(k, lags_end + j); }
  TALLYWALK_INLINE u64 accepted() const { return of(variables, 0); }
  TALLYWALK_INLINE u64 size() const { return accepted() + exact_sum_words; }

  static constexpr int groups_end = chain_groups * static_cast<int>(Grouped::count);
  static constexpr int lags_end = groups_end + 2 + 2 * (lags + 1);
  TALLYWALK_INLINE u64 of(int k, int sum) const {
    return histogram(variables) +
           static_cast<u64>(k * (lags_end + variables) + sum) * exact_sum_words;
  }
};

/// Some steps of a batch of chains. In every table of rows, a chain has one column.
struct Segment {
  StreamKey key;
  int variables;
  u32 first_chain;
  u32 chains;
  /// From one row to the next.
  u64 stride;
  /// Steps are numbered from the start of the warm-up. A leg never spans the end of the warm-up or
  /// of the first half of the counted steps.
  u64 first_step;
  u32 steps;
  u64 warmup;
  u64 counted_steps;

  /// By group: the position, then its log density.
  const double* starts;
  /// Whether each chain adds one normal step to its start.
  bool scatters;
  /// Whether an undefined proposal is rejected, and is no fault.
  bool forgives;
  /// The low and high end for each variable.
  const double* bounds;
  NormalStep step;
  const Standardisation* standardisations;
  /// The columns that formulas printed for a GPU read.
  const double* data;

  double* state;
  /// The latest counted steps, a row for each variable. Step t has the place t & window_mask.
  double* window;
  u32 window_mask;
  double* sums;
  /// The first `kept_chains` of the batch store every `thin`-th draw: by chain, then variable.
  double* kept;
  u32 kept_chains;
  u64 thin;
  u64 kept_length;

  TALLYWALK_INLINE bool is_counted() const { return first_step >= warmup; }
  TALLYWALK_INLINE u64 first_counted() const { return first_step - warmup; }
  TALLYWALK_INLINE int half() const { return first_counted() < counted_steps / 2 ? 0 : 1; }
  /// A batch never spans the end of the lagged chains.
  TALLYWALK_INLINE bool is_lagged() const { return first_chain < lagged_chains; }
  TALLYWALK_INLINE double* draws(u64 counted, int k) const {
    return window + ((counted & window_mask) * variables + k) * stride;
  }
};

/// The argument of a kernel that advances chains, with `gpu_segment_threads` threads a block.
struct GpuSegment {
  Segment segment;
  /// Set to 1 by a chain that meets a fault.
  u32* stopped;
};

inline constexpr u32 gpu_segment_threads = 128;

}  // namespace tallywalk::kernels
