// One lane: a CUDA thread, or a plain loop on the host. simd.inl has the same operations on
// vectors. Each rounds as IEEE 754 says, so both give the same bits.
#pragma once

#include "types.hpp"

namespace tallywalk::kernels {

// nvcc would fuse a plain product with the next sum, unless told otherwise by a flag.
#if defined(__CUDA_ARCH__)
#define TALLYWALK_ROUNDED(intrinsic, plain) intrinsic
#else
#define TALLYWALK_ROUNDED(intrinsic, plain) plain
#endif

namespace rounded {

// clang-format off
template <class T> TALLYWALK_INLINE T product(T a, T b) { return a * b; }
TALLYWALK_INLINE float product(float a, float b) { return TALLYWALK_ROUNDED(__fmul_rn(a, b), a * b); }
TALLYWALK_INLINE double product(double a, double b) { return TALLYWALK_ROUNDED(__dmul_rn(a, b), a * b); }
TALLYWALK_INLINE float quotient(float a, float b) { return TALLYWALK_ROUNDED(__fdiv_rn(a, b), a / b); }
TALLYWALK_INLINE double quotient(double a, double b) { return a / b; }
TALLYWALK_INLINE float fma(float a, float b, float c) { return TALLYWALK_ROUNDED(__fmaf_rn, __builtin_fmaf)(a, b, c); }
TALLYWALK_INLINE double fma(double a, double b, double c) { return TALLYWALK_ROUNDED(__fma_rn, __builtin_fma)(a, b, c); }
TALLYWALK_INLINE float sqrt(float a) { return TALLYWALK_ROUNDED(__fsqrt_rn, __builtin_sqrtf)(a); }
TALLYWALK_INLINE double sqrt(double a) { return TALLYWALK_ROUNDED(__dsqrt_rn, __builtin_sqrt)(a); }
TALLYWALK_INLINE float floor(float a) { return TALLYWALK_ROUNDED(::floorf, __builtin_floorf)(a); }
TALLYWALK_INLINE double floor(double a) { return TALLYWALK_ROUNDED(::floor, __builtin_floor)(a); }
TALLYWALK_INLINE float abs(float a) { return TALLYWALK_ROUNDED(::fabsf, __builtin_fabsf)(a); }
TALLYWALK_INLINE double abs(double a) { return TALLYWALK_ROUNDED(::fabs, __builtin_fabs)(a); }
// clang-format on

}  // namespace rounded

/// The mask of one lane.
struct Flag {
  bool set;

  friend TALLYWALK_INLINE Flag operator&(Flag a, Flag b) { return {a.set && b.set}; }
  friend TALLYWALK_INLINE Flag operator|(Flag a, Flag b) { return {a.set || b.set}; }
  friend TALLYWALK_INLINE Flag operator!(Flag a) { return {!a.set}; }
};

struct OneLane;

template <class T>
struct Lane {
  using Lanes = OneLane;
  T value;

  Lane() = default;
  TALLYWALK_INLINE Lane(T scalar) : value(scalar) {}

  // clang-format off
  friend TALLYWALK_INLINE Lane operator+(Lane a, Lane b) { return a.value + b.value; }
  friend TALLYWALK_INLINE Lane operator-(Lane a, Lane b) { return a.value - b.value; }
  friend TALLYWALK_INLINE Lane operator*(Lane a, Lane b) { return rounded::product(a.value, b.value); }
  friend TALLYWALK_INLINE Lane operator/(Lane a, Lane b) { return rounded::quotient(a.value, b.value); }
  friend TALLYWALK_INLINE Lane operator-(Lane a) { return -a.value; }
  friend TALLYWALK_INLINE Lane operator&(Lane a, Lane b) { return a.value & b.value; }
  friend TALLYWALK_INLINE Lane operator|(Lane a, Lane b) { return a.value | b.value; }
  friend TALLYWALK_INLINE Lane operator^(Lane a, Lane b) { return a.value ^ b.value; }
  friend TALLYWALK_INLINE Lane operator<<(Lane a, int bits) { return a.value << bits; }
  friend TALLYWALK_INLINE Lane operator>>(Lane a, int bits) { return a.value >> bits; }
  friend TALLYWALK_INLINE Flag operator<(Lane a, Lane b) { return Flag{a.value < b.value}; }
  friend TALLYWALK_INLINE Flag operator>(Lane a, Lane b) { return Flag{a.value > b.value}; }
  friend TALLYWALK_INLINE Flag operator<=(Lane a, Lane b) { return Flag{a.value <= b.value}; }
  friend TALLYWALK_INLINE Flag operator>=(Lane a, Lane b) { return Flag{a.value >= b.value}; }
  friend TALLYWALK_INLINE Flag operator==(Lane a, Lane b) { return Flag{a.value == b.value}; }
  friend TALLYWALK_INLINE Lane select(Flag mask, Lane yes, Lane no) { return mask.set ? yes.value : no.value; }
  friend TALLYWALK_INLINE Lane fma(Lane a, Lane b, Lane c) { return rounded::fma(a.value, b.value, c.value); }
  friend TALLYWALK_INLINE Lane sqrt(Lane a) { return rounded::sqrt(a.value); }
  friend TALLYWALK_INLINE Lane floor(Lane a) { return rounded::floor(a.value); }
  friend TALLYWALK_INLINE Lane abs(Lane a) { return rounded::abs(a.value); }
  // clang-format on
};

struct OneLane {
  static constexpr int count = 1;
  template <class T>
  using Of = Lane<T>;
  template <class T>
  using Mask = Flag;

  template <class T>
  static TALLYWALK_INLINE Lane<T> load(const T* from) {
    return *from;
  }
  /// Each lane's own number.
  static TALLYWALK_INLINE Lane<u32> iota() { return 0U; }
};

template <class T>
TALLYWALK_INLINE void store(Lane<T> lanes, T* to) {
  *to = lanes.value;
}

/// Stores the lanes that `mask` picks side by side, and may write one value for each other lane.
/// Returns how many it picked.
template <class T>
TALLYWALK_INLINE int compress_store(Lane<T> lanes, Flag mask, T* to) {
  *to = lanes.value;
  return mask.set ? 1 : 0;
}

template <class T>
TALLYWALK_INLINE Lane<T> gather(const T* table, Lane<i32> index) {
  return table[index.value];
}

TALLYWALK_INLINE void gather_pair(const FloatPair* table, Lane<i32> index, Lane<float>& first,
                                  Lane<float>& second) {
  const FloatPair pair = table[index.value];
  first = pair.first;
  second = pair.second;
}

/// The 32-bit entries that a table for `look_up` is padded to.
inline constexpr int short_table = 16;

/// As `gather`, but from a register where the table's `size` entries fit one.
template <class T>
TALLYWALK_INLINE Lane<T> look_up(const T* table, int /*size*/, Lane<i32> index) {
  return table[index.value];
}

/// As `look_up`, but from several registers. The table goes on for `short_table` entries past its
/// `size`.
template <class T>
TALLYWALK_INLINE Lane<T> look_up_padded(const T* table, int /*size*/, Lane<i32> index) {
  return table[static_cast<u32>(index.value)];
}

/// The lesser of two numbers. Hardware differs in what it gives if just one is NaN.
template <class T>
TALLYWALK_INLINE Lane<T> lesser(Lane<T> a, Lane<T> b) {
  return a.value < b.value ? a : b;
}

// clang-format off
TALLYWALK_INLINE bool any(Flag mask) { return mask.set; }
TALLYWALK_INLINE int count(Flag mask) { return mask.set ? 1 : 0; }
/// Bit k is set if lane k is.
TALLYWALK_INLINE u64 bits_of(Flag mask) { return mask.set ? 1 : 0; }
/// In each lane that is set, the number of set lanes before it.
TALLYWALK_INLINE Lane<u32> rank(Flag /*mask*/) { return 0U; }
/// The same mask, for selecting values of type T.
template <class T> TALLYWALK_INLINE Flag mask_for(Flag mask) { return mask; }
/// Adds up integer lanes.
template <class T> TALLYWALK_INLINE T sum_of(Lane<T> lanes) { return lanes.value; }

/// Rounds to nearest, but towards 0 from a real to an integer, which must be able to hold it.
template <class To, class From> TALLYWALK_INLINE Lane<To> convert(Lane<From> from) { return static_cast<To>(from.value); }

// 32-bit words held in the low halves of 64-bit lanes, in any order of lanes and with anything in
// the high halves. Vector units multiply words in this form.
TALLYWALK_INLINE Lane<u64> spread(Lane<u32> words) { return words.value; }
TALLYWALK_INLINE Lane<u32> unspread(Lane<u64> words) { return static_cast<u32>(words.value); }
TALLYWALK_INLINE Lane<u64> multiply_spread(Lane<u64> words, u32 factor) { return u64{static_cast<u32>(words.value)} * factor; }
// clang-format on

template <class To, class From>
TALLYWALK_INLINE Lane<To> bit_cast(Lane<From> from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  TALLYWALK_ROUNDED(memcpy, __builtin_memcpy)(&to, &from.value, sizeof(To));
  return to;
}

#undef TALLYWALK_ROUNDED

}  // namespace tallywalk::kernels
