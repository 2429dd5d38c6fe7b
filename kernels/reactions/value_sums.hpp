// How the values of one quantity are summed and binned, alike on the host and on a GPU.
#pragma once

#include "kernels/lanes/exact_sum.hpp"

namespace tallywalk::kernels {

/// The sums over the finite values of a quantity. They merge by adding their words.
struct ValueSums {
  enum Word {
    count,
    zeros,
    /// This counts the values that are negative, fractional or 2^53 and over.
    others,
    first_moment,
    second_moment = first_moment + exact_sum_words,
    size = second_moment + exact_sum_words
  };
  u64 words[size];
};

TALLYWALK_INLINE bool is_finite_value(double value) {
  return rounded::abs(value) <= 0x1.fffffffffffffp1023;
}

TALLYWALK_INLINE bool is_whole_value(double value) {
  return value >= 0 && value < 0x1p53 && static_cast<double>(static_cast<i64>(value)) == value;
}

TALLYWALK_INLINE bool is_small_count(double value) {
  return value >= 0 && value < 0x1p31 && static_cast<i32>(value) == value;
}

/// Adds a count under 2^31. It touches fixed words only, so a GPU keeps the sums in registers.
TALLYWALK_INLINE void add_small_count(ValueSums& sums, u32 value, u64 times) {
  constexpr int units = exact_sum_fraction_bits / 32;
  const u64 square = u64{value} * value;
  sums.words[ValueSums::count] += times;
  sums.words[ValueSums::zeros] += value == 0 ? times : 0;
  sums.words[ValueSums::first_moment + units] += value * times;
  sums.words[ValueSums::second_moment + units] += static_cast<u32>(square) * times;
  sums.words[ValueSums::second_moment + units + 1] += (square >> 32) * times;
}

/// Adds a finite value `times` times. The square is added as two doubles, so it is exact too.
TALLYWALK_INLINE void add_value(ValueSums& sums, double value, u64 times) {
  if (is_small_count(value)) {
    return add_small_count(sums, static_cast<u32>(value), times);
  }
  const auto add = [times](u64* word, u64 amount) { *word += amount * times; };
  sums.words[ValueSums::count] += times;
  sums.words[ValueSums::zeros] += value == 0 ? times : 0;
  sums.words[ValueSums::others] += is_whole_value(value) ? 0 : times;
  add_exactly(sums.words + ValueSums::first_moment, value, add);
  const double square = rounded::product(value, value);
  add_exactly(sums.words + ValueSums::second_moment, square, add);
  if (value >= 0x1p26 || !is_whole_value(value)) {
    add_exactly(sums.words + ValueSums::second_moment, rounded::fma(value, value, -square), add);
  }
}

/// A quantity has a histogram of its whole values. One that is no population also has histograms
/// of the bit patterns of its positive and its negative values, which makes their bins logarithmic.
enum Histograms { whole_values, positive_values, negative_values, histogram_kinds };

/// The state that a finite value has in one of the histograms, or -1 if it has none there.
TALLYWALK_INLINE i64 histogram_state(int histogram, double value) {
  if (histogram == whole_values) {
    return is_whole_value(value) ? static_cast<i64>(value) : -1;
  }
  const double size = histogram == positive_values ? value : -value;
  return size > 0 ? static_cast<i64>(bit_cast<u64>(Lane<double>(size)).value >> 2) : -1;
}

/// The first 2^14 trajectories leave checksums, so that a replay can be shown to be the run's own.
/// Checksum k covers the trajectories whose numbers have k binary digits.
inline constexpr int checksum_count = 15;
inline constexpr u64 checksummed_trajectories = u64{1} << (checksum_count - 1);

/// What a trajectory's value number `cell` adds to its checksum.
TALLYWALK_INLINE u64 checksum_term(u64 cell, double value) {
  const u64 bits = is_finite_value(value) ? bit_cast<u64>(Lane<double>(value + 0.0)).value : 1;
  return (bits ^ bits >> 32) * ((2 * cell + 1) * 0x9E3779B97F4A7C15);
}

}  // namespace tallywalk::kernels
