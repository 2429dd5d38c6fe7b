// The building blocks of the elementary functions. They use only operations that IEEE 754 rounds
// exactly, so every back end gives the same bits. Where a function branches on `any`, the lanes
// that did not ask for the branch keep their values. scripts/fit_polynomials.py derives the
// coefficients.

inline constexpr double largest_double = 0x1.fffffffffffffp1023;
inline constexpr double smallest_normal = 0x1p-1022;
inline constexpr u64 sign_bit = u64{1} << 63;
/// Adding this to a double under 2^51 rounds it to an integer, which the sum's low bits hold.
inline constexpr double rounder = 0x1.8p52;

template <class V>
using BitsOf = On<typename V::Lanes, u64>;
template <class V>
using MaskOf = MaskOn<typename V::Lanes, double>;

template <DoubleLanes V>
TALLYWALK_INLINE V infinity() {
  return bit_cast<double>(BitsOf<V>(u64{0x7ff} << 52));
}

template <DoubleLanes V>
TALLYWALK_INLINE V not_a_number() {
  return bit_cast<double>(BitsOf<V>(u64{0xfff} << 51));
}

template <DoubleLanes V>
TALLYWALK_INLINE MaskOf<V> is_nan(const V& x) {
  return !(x == x);  // NOLINT(misc-redundant-expression)
}

template <DoubleLanes V>
TALLYWALK_INLINE MaskOf<V> is_finite(const V& x) {
  return abs(x) <= largest_double;
}

/// Negates the lanes where `signs` has its top bit set.
template <DoubleLanes V>
TALLYWALK_INLINE V flip_sign(const V& x, const BitsOf<V>& signs) {
  return bit_cast<double>(bit_cast<u64>(x) ^ (signs & sign_bit));
}

/// An integer under 2^52 as a double. AVX2 has no instruction for it.
template <class Bits>
TALLYWALK_INLINE auto whole_number(const Bits& bits) {
  return bit_cast<double>(bits | u64{0x433} << 52) - 0x1p52;
}

/// 2^k for k from -1022 to 1023, given k + rounder.
template <DoubleLanes V>
TALLYWALK_INLINE V power_of_two(const V& rounded_k) {
  return bit_cast<double>((bit_cast<u64>(rounded_k) + u64{1023}) << 52);
}

/// c[first] + c[first + stride] x + c[first + 2 stride] x^2 + ...
template <int First, int Stride, class V, class T, int Terms>
TALLYWALK_INLINE V horner(const V& x, const T (&c)[Terms]) {
  if constexpr (First + Stride >= Terms) {
    return c[First];
  } else {
    return fma(horner<First + Stride, Stride>(x, c), x, V(c[First]));
  }
}

/// c[0] + c[1] x + ... A long one runs its even and odd terms side by side, to halve its latency.
template <class V, class T, int Terms>
TALLYWALK_INLINE V polynomial(const V& x, const T (&c)[Terms]) {
  if constexpr (Terms < 10) {
    return horner<0, 1>(x, c);
  } else {
    const V square = x * x;
    return fma(fma(horner<2, 2>(square, c), x, horner<1, 2>(square, c)), x, V(c[0]));
  }
}
