// log, log1p, exp, expm1 and pow in double, with C's results for special values.
// Errors are at most 1 ulp for log and exp, and 2 for the others.

inline constexpr double log_two = 0x1.62e42fefa39efp-1;
inline constexpr double log_two_tail = 0x1.abc9e3b39803fp-56;

/// mantissa * 2^exponent, with the mantissa from sqrt(1/2) to sqrt(2).
template <class V>
struct Binary {
  V mantissa;
  V exponent;
};

/// Splits a positive normal x.
template <DoubleLanes V>
TALLYWALK_INLINE Binary<V> binary_parts(const V& x) {
  constexpr u64 root_half = 0x3fe6a09e667f3bcd;
  const BitsOf<V> shifted = bit_cast<u64>(x) + ((u64{1023} << 52) - root_half);
  return {bit_cast<double>((shifted & ((u64{1} << 52) - 1)) + root_half),
          whole_number(shifted >> 52) - 1023.0};
}

/// Splits any positive finite x, subnormal ones included.
template <DoubleLanes V>
TALLYWALK_INLINE Binary<V> binary_parts_of_any(const V& x) {
  const auto tiny = x < smallest_normal;
  const Binary<V> parts = binary_parts(select(tiny, x * 0x1p54, x));
  return {parts.mantissa, select(tiny, parts.exponent - 54.0, parts.exponent)};
}

/// 2 atanh(s)/s - 2 for |s| < 0.1717, given s^2.
template <DoubleLanes V>
TALLYWALK_INLINE V atanh_tail(const V& square) {
  return square * polynomial(square, {0.66666666666666663, 0.4000000000000089, 0.28571428570795432,
                                      0.2222222239356661, 0.18181795442371984, 0.15386250447940189,
                                      0.13268485680654427, 0.13089629160674623});
}

/// log((1 + f) 2^exponent). With s = f/(2 + f), log(1 + f) = 2 atanh(s), and 2s = f - sf.
template <DoubleLanes V>
TALLYWALK_INLINE V log_of_parts(const V& f, const V& exponent) {
  const V s = f / (f + 2.0);
  const V near_one = f - fma(s, f - atanh_tail(s * s), exponent * -log_two_tail);
  return fma(exponent, V(log_two), near_one);
}

template <DoubleLanes V>
TALLYWALK_RARE V log_of_any(V x) {
  const Binary<V> parts = binary_parts_of_any(x);
  const V special = select(x == 0.0, -infinity<V>(), select(x > 0.0, x, not_a_number<V>()));
  return select((x > 0.0) & (x <= largest_double),
                log_of_parts(parts.mantissa - 1.0, parts.exponent), special);
}

/// The logarithm of a positive normal x.
template <DoubleLanes V>
TALLYWALK_INLINE V log_of_normal(const V& x) {
  const Binary<V> parts = binary_parts(x);
  return log_of_parts(parts.mantissa - 1.0, parts.exponent);
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V log(const V& x) {
  if (any(!((x >= smallest_normal) & (x <= largest_double)))) {
    return log_of_any(x);
  }
  return log_of_normal(x);
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V log1p(const V& x) {
  const V exponent = binary_parts(x + 1.0).exponent;
  const V scale = power_of_two(V(rounder) - exponent);
  const V result = select(x == 0.0, x, log_of_parts(fma(x, scale, scale - 1.0), exponent));
  const auto special = !((x > -1.0) & (x < 0x1p1000));
  return any(special) ? select(special, log_of_any(x + 1.0), result) : result;
}

/// (1 + excess) 2^k, with k held as k + rounder.
template <class V>
struct Exponential {
  V excess;
  V rounded_k;
};

/// exp(x + tail), for a tail that is far under 1.
template <DoubleLanes V>
TALLYWALK_INLINE Exponential<V> exp_parts(const V& x, const V& tail) {
  const V rounded_k = fma(x, V(1 / log_two), V(rounder));
  const V k = rounded_k - rounder;
  const V exact = fma(k, V(-log_two), x);
  const V rest = fma(k, V(-log_two_tail), tail);
  const V r = exact + rest;
  const V curve =
      polynomial(r, {0.5, 0.16666666666666671, 0.041666666666666671, 0.0083333333333261358,
                     0.001388888888888375, 0.00019841269874815834, 2.4801587325544321e-05,
                     2.7557255406285044e-06, 2.7557273647451087e-07, 2.5105214474751413e-08,
                     2.0914685161418067e-09});
  return {exact + fma(r * r, curve, rest), rounded_k};
}

/// exp(x + tail) for any x. Near underflow and overflow, 2^k is applied in two halves.
template <DoubleLanes V>
TALLYWALK_INLINE V exp_of_sum(const V& x, const V& tail) {
  const Exponential<V> parts = exp_parts(x, tail);
  if (!any(!(abs(x) < 708.0))) {
    return (parts.excess + 1.0) * power_of_two(parts.rounded_k);
  }
  const V rounded_half = fma(parts.rounded_k - rounder, V(0.5), V(rounder));
  const V result = (parts.excess + 1.0) * power_of_two(rounded_half) *
                   power_of_two(parts.rounded_k - (rounded_half - rounder));
  return select(x < -746.0, V(0.0), select(x > 710.0, infinity<V>(), result));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V exp(const V& x) {
  return exp_of_sum(x, V(0.0));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V expm1(const V& x) {
  const Exponential<V> parts = exp_parts(x, V(0.0));
  const V scale = power_of_two(parts.rounded_k);
  const V result = select(x == 0.0, x, fma(parts.excess, scale, scale - 1.0));
  const auto far = !(abs(x) < 708.0);
  return any(far) ? select(far, exp(x) - 1.0, result) : result;
}

/// The unevaluated sum head + tail, which carries about twice the digits of a double.
template <class V>
struct DoubleDouble {
  V head;
  V tail;
};

/// a + b exactly, where a is 0 or no smaller than b.
template <DoubleLanes V>
TALLYWALK_INLINE DoubleDouble<V> fast_two_sum(const V& a, const V& b) {
  const V head = a + b;
  return {head, (a - head) + b};
}

template <DoubleLanes V>
TALLYWALK_INLINE DoubleDouble<V> two_product(const V& a, const V& b) {
  const V head = a * b;
  return {head, fma(a, b, -head)};
}

/// The logarithm to about 2^-64 of its size: exponent log 2 + 2s + 2s^3/3 are summed with tails.
template <DoubleLanes V>
TALLYWALK_INLINE DoubleDouble<V> double_double_log(const Binary<V>& x) {
  constexpr double two_thirds = 0x1.5555555555555p-1;
  constexpr double two_thirds_tail = 0x1.5555555555555p-55;
  const V f = x.mantissa - 1.0;
  const V inverse = V(1.0) / (f + 2.0);
  const V s = f * inverse;
  const V s_tail = fma(-s, f, fma(s, V(-2.0), f)) * inverse;
  const DoubleDouble<V> square = two_product(s, s);
  const DoubleDouble<V> cube = two_product(square.head, s);
  const V higher =
      polynomial(square.head, {0.40000000000000002, 0.2857142857142938, 0.22222222221648821,
                               0.1818181833699257, 0.15384594791762352, 0.13334813971292003,
                               0.11705988156500907, 0.11725771221811145});
  const DoubleDouble<V> cubic = two_product(cube.head, V(two_thirds));
  const DoubleDouble<V> whole = two_product(x.exponent, V(log_two));
  const DoubleDouble<V> first = fast_two_sum(whole.head, s + s);
  const DoubleDouble<V> second = fast_two_sum(first.head, cubic.head);
  // The tail of s enters by the derivative of 2 atanh(s), which is 2(1 + s^2 + s^4 + ...).
  V tail = s_tail * polynomial(square.head, {2.0, 2.0, 2.0}) + cubic.tail;
  tail = fma(fma(square.tail, s, cube.tail), V(two_thirds), tail);
  tail = tail + fma(x.exponent, V(log_two_tail), whole.tail) + (first.tail + second.tail);
  return fast_two_sum(second.head,
                      fma(cube.head, fma(square.head, higher, V(two_thirds_tail)), tail));
}

/// Corrects |x|^y for a sign, a zero, an infinity or a NaN.
template <DoubleLanes V>
TALLYWALK_RARE V special_power(V x, V y, V magnitude) {
  const V size = abs(x);
  const auto whole = floor(y) == y;
  const auto odd = whole & !(floor(y * 0.5) == y * 0.5);
  const auto extreme = (size == 0.0) | !is_finite(x) | !is_finite(y);
  const auto grows = ((size > 1.0) & (y > 0.0)) | ((size < 1.0) & (y < 0.0));
  V result = select(extreme, select(grows, infinity<V>(), V(0.0)), magnitude);
  result = select(size == 1.0, V(1.0), result);
  result = select(odd, flip_sign(result, bit_cast<u64>(x)), result);
  const auto undefined = is_nan(x) | is_nan(y) | ((x < 0.0) & !extreme & !whole);
  return select((x == 1.0) | (y == 0.0), V(1.0), select(undefined, not_a_number<V>(), result));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V pow(const V& x, const V& y) {
  const DoubleDouble<V> logarithm = double_double_log(binary_parts_of_any(abs(x)));
  const DoubleDouble<V> product = two_product(y, logarithm.head);
  const V magnitude = exp_of_sum(product.head, fma(y, logarithm.tail, product.tail));
  const auto special = !((x > 0.0) & (x <= largest_double) & is_finite(y));
  return any(special) ? special_power(x, y, magnitude) : magnitude;
}
