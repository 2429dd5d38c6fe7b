// Where real-valued chains keep their sums: in rows of their own while they run, and in the words
// of the tally once they have finished.
#pragma once

#include "../../lanes/exact_sum.hpp"

namespace tallywalk::kernels {

/// Chain k is in group k % chain_groups. The chains of a group share their start.
inline constexpr u32 chain_groups = 64;
/// The first chains of a run are detailed: they also add up what `DetailRows` lists. There are this
/// many, or as many as keep their draws if that is more.
inline constexpr u32 least_detailed_chains = 2048;
inline constexpr int lags = 16;

/// Draws are summed as z = (x - centre) / unit, which is small whatever their scale.
struct Standardisation {
  double centre;
  double inverse_unit;
};

/// A draw is binned by t = (x - origin) / unit. Each doubling of 1 + |t| has 2^`octave_bits` bins,
/// and the lowest bit of a bin's number is the sign of t.
struct Binning {
  double origin;
  double inverse_unit;
  /// Draws from here up are measured from `upper_origin`, so that both ends of a bounded variable
  /// can have narrow bins. It is infinite if there is one origin.
  double split;
  double upper_origin;
  int octave_bits;
};

/// The quantities that a run adds up. The reported ones come first: the variables, then what is
/// derived from them. The monitored ones serve only the tests of convergence.
struct TallyColumns {
  int reported;
  int monitored;

  TALLYWALK_INLINE constexpr int size() const { return reported + monitored; }
  /// A large model has no covariance matrix, and has fewer bins and groups.
  TALLYWALK_INLINE constexpr bool is_large() const { return reported > 100; }
  /// Every chain of a small model adds up cross products. Otherwise only detailed chains do.
  TALLYWALK_INLINE constexpr bool is_small() const { return reported <= 4; }
  TALLYWALK_INLINE constexpr u32 bins() const { return is_large() ? 512 : 8192; }
  TALLYWALK_INLINE constexpr u32 groups() const { return is_large() ? 16 : chain_groups; }
};

/// The rows in which every chain adds up reported column k over the first or second `half` of its
/// counted steps.
struct SumRows {
  TallyColumns columns;

  static TALLYWALK_INLINE int sum(int half, int k) { return 4 * k + half; }
  static TALLYWALK_INLINE int square(int half, int k) { return 4 * k + 2 + half; }
  TALLYWALK_INLINE int size() const { return 4 * columns.reported; }
};

/// The rows in which a chain adds up the product of reported columns j < k.
struct ProductRows {
  TallyColumns columns;

  /// Products are taken in tiles, which overhang by up to three columns.
  TALLYWALK_INLINE int padded() const { return (columns.reported + 3) / 4 * 4; }
  TALLYWALK_INLINE int product(int j, int k) const { return j * padded() + k; }
  TALLYWALK_INLINE int size() const { return columns.is_large() ? 0 : padded() * padded(); }
};

/// The further rows of a detailed chain. Lags are kept for reported columns only.
struct DetailRows {
  TallyColumns columns;

  /// These hold the sums of z, of z^2 and of |z|.
  static TALLYWALK_INLINE int sum(int half, int k) { return 6 * k + half; }
  static TALLYWALK_INLINE int square(int half, int k) { return 6 * k + 2 + half; }
  static TALLYWALK_INLINE int distance(int half, int k) { return 6 * k + 4 + half; }
  /// The sum of z_t z_(t + lag), for lags from 1.
  TALLYWALK_INLINE int lag(int k, int lag) const {
    return 6 * columns.size() + 2 * lags * k + lag - 1;
  }
  /// Draw t itself, for t < lags.
  TALLYWALK_INLINE int early(int k, int t) const { return lag(k, lags + 1) + t; }
  TALLYWALK_INLINE int size() const { return lag(columns.reported, 1); }
};

/// What the chains of a group add up for each reported column.
enum class Grouped { first_sum, second_sum, first_square, second_square, next_product, count };

/// What the detailed chains add up for every column: z, z^2 and |z| over all draws, and the squares
/// of each half chain's means of z and of |z|, weighted by its length.
enum class Mixing { sum, square, distance, half_mean_square, half_distance_square, count };

/// Where the tally keeps its histograms, and the first word of each exact sum. The tallies of
/// version 0.1.0 end after `accepted`.
struct TallyWords {
  TallyColumns columns;

  TALLYWALK_INLINE u64 histogram(int k) const { return u64{columns.bins()} * k; }
  TALLYWALK_INLINE u64 grouped(u32 group, int k, Grouped what) const {
    return of(k, group * static_cast<int>(Grouped::count) + static_cast<int>(what));
  }
  /// The sums over chains of the squared mean, and of the squared change of the mean from the first
  /// half to the second.
  TALLYWALK_INLINE u64 mean_square(int k) const { return of(k, groups_end()); }
  TALLYWALK_INLINE u64 drift_square(int k) const { return of(k, groups_end() + 1); }
  /// The sums of z_t z_(t + lag) and of z_t + z_(t + lag), for lags from 0.
  TALLYWALK_INLINE u64 lag_product(int k, int lag) const {
    return of(k, groups_end() + 2 + 2 * lag);
  }
  TALLYWALK_INLINE u64 lag_sum(int k, int lag) const { return of(k, groups_end() + 3 + 2 * lag); }
  TALLYWALK_INLINE u64 product(int j, int k) const { return of(k, lags_end() + j); }
  TALLYWALK_INLINE u64 accepted() const { return of(columns.reported, 0); }
  TALLYWALK_INLINE u64 divergences() const { return of(columns.reported, 1); }
  TALLYWALK_INLINE u64 mixing(int k, Mixing what) const {
    return of(columns.reported, 2 + k * static_cast<int>(Mixing::count) + static_cast<int>(what));
  }
  TALLYWALK_INLINE u64 size() const { return mixing(columns.size(), Mixing::sum); }

  TALLYWALK_INLINE int groups_end() const {
    return columns.groups() * static_cast<int>(Grouped::count);
  }
  TALLYWALK_INLINE int lags_end() const { return groups_end() + 2 + 2 * (lags + 1); }
  TALLYWALK_INLINE u64 of(int k, int sum) const {
    const int each = lags_end() + (columns.is_large() ? 0 : columns.reported);
    return histogram(columns.reported) + static_cast<u64>(k * each + sum) * exact_sum_words;
  }
};

}  // namespace tallywalk::kernels
