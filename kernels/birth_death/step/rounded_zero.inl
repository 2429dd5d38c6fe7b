// The rule by which a slightly negative rate counts as 0. In floating point, r*n - r*n^2/K can miss
// 0 at n = K, and 0.7 - 0.07*t at t = 10, by a few roundings of the terms that cancel.

/// Returns the lowest value that rounding can make of 0, when terms of this size cancel in double.
template <class Real>
TALLYWALK_INLINE Real lowest_rounded_zero(const Real& size) {
  return size * -0x1p-49F;
}

/// Tells whether `rate` is such a value. An infinite size excuses nothing.
template <class Real>
TALLYWALK_INLINE auto is_rounded_zero(const Real& rate, const Real& size) {
  return (rate < 0.0F) & (rate >= lowest_rounded_zero(size)) & (size * 0.0F == 0.0F);
}

/// The same for a root in n, where the terms are about n times the slope. `below` is the rate at
/// n - 1.
template <class Real>
TALLYWALK_INLINE auto is_rounded_root(const Real& rate, const Real& below, const Real& n) {
  return is_rounded_zero(rate, n * (below - rate));
}
