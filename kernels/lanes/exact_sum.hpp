// Sums of doubles in wide fixed point, whose bits do not depend on the order of the terms.
#pragma once

#include "one_lane.hpp"

namespace tallywalk::kernels {

/// Word k adds up signed 32-bit digits worth 2^(32k - 128), so it holds 2^31 terms without
/// carrying, and sums merge by adding their words. The last word counts terms that are NaN or over
/// 2^212.
inline constexpr int exact_sum_words = 12;
inline constexpr int exact_sum_fraction_bits = 128;

/// Drops the digits of `term` below 2^-128. `add(word, amount)` adds plainly or atomically.
template <class Add>
TALLYWALK_INLINE void add_exactly(u64* sum, double term, Add add) {
  const u64 bits = bit_cast<u64>(Lane<double>(term)).value;
  u64 mantissa = (bits & ((u64{1} << 52) - 1)) | u64{1} << 52;
  int place = static_cast<int>(bits >> 52 & 0x7ff) - 1075 + exact_sum_fraction_bits;
  if (place <= -53) {
    return;
  }
  if (place >= 32 * (exact_sum_words - 3)) {
    return add(sum + exact_sum_words - 1, 1);
  }
  if (place < 0) {
    mantissa >>= -place;
    place = 0;
  }
  const u64 sign = bits >> 63 != 0 ? ~u64{0} : 1;
  const u64 upper = mantissa >> (32 - place % 32);
  add(sum + place / 32, sign * static_cast<u32>(mantissa << place % 32));
  add(sum + place / 32 + 1, sign * static_cast<u32>(upper));
  add(sum + place / 32 + 2, sign * (upper >> 32));
}

/// NaN if a term did not fit.
TALLYWALK_INLINE double exact_sum_value(const u64* sum) {
  double total = 0;
  for (int word = exact_sum_words - 2; word >= 0; --word) {
    total = total * 0x1p32 + static_cast<double>(static_cast<i64>(sum[word]));
  }
  return sum[exact_sum_words - 1] == 0 ? total * 0x1p-128
                                       : bit_cast<double>(Lane<u64>(~u64{0} >> 1)).value;
}

}  // namespace tallywalk::kernels
