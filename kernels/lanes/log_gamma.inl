// log |Gamma(x)| in double: within 8 ulp for x > 0, and exactly 0 at 1 and 2. For x < 0 the error
// is at most 16 ulp of the larger of the result and 4, so it is not relative near the roots there.

inline constexpr double half_log_two_pi = 0.91893853320467274;
/// Stirling's series is used from here on.
inline constexpr double stirling_from = 8;

/// log(x!) - (x + 1/2) log(x) + x - log(2 pi)/2, for x >= stirling_from.
template <DoubleLanes V>
TALLYWALK_INLINE V stirling_series(const V& x) {
  const V inverse = V(1.0) / x;
  return inverse * polynomial(inverse * inverse, {0.083333333333333301, -0.0027777777776062441,
                                                  0.00079365066494882519, -0.00059520259518027125,
                                                  0.00083728345120713359, -0.0016526004455595122});
}

/// Computes lgamma for x from -1/2 to stirling_from, by Gamma(x + 1) = x Gamma(x) from
/// Gamma(2 + u) with |u| <= 1/2.
template <DoubleLanes V>
TALLYWALK_FUNCTION V lgamma_of_small(const V& x) {
  const V nearest = (x + rounder) - rounder;
  const V u = x - nearest;
  V product = select(nearest < 1.0, abs(fma(x, x, x)), select(nearest < 2.0, x, V(1.0)));
  TALLYWALK_UNROLL
  for (int k = 2; k < stirling_from; ++k) {
    product =
        select(nearest > static_cast<double>(k), product * (u + static_cast<double>(k)), product);
  }
  const V slope = polynomial(
      u, {0.42278433509846713, 0.32246703342411326, -0.067352301053198102, 0.02058080842778038,
          -0.0073855510286719986, 0.0028905103310342671, -0.0011927539118428156,
          0.00050966951541154583, -0.00022315475400520507, 9.9457673558194984e-05,
          -4.4926313379155697e-05, 2.0505590755833454e-05, -9.4387150992115318e-06,
          4.3847044045983602e-06, -2.0439048107029907e-06, 9.2005278949681006e-07,
          -4.3252393445604814e-07, 2.7874080521135899e-07, -1.3219945666117874e-07});
  const V log_product = log(product);
  return fma(u, slope, select(nearest < 2.0, -log_product, log_product));
}

/// Computes lgamma for x >= -1/2.
template <DoubleLanes V>
TALLYWALK_FUNCTION V lgamma_by_recurrence(const V& x) {
  const auto small = x < stirling_from;
  V result = x;
  if (any(small)) {
    result = lgamma_of_small(select(small, x, V(2.0)));
  }
  const auto large = (x >= stirling_from) & (x <= largest_double);
  if (any(large)) {
    const V series = stirling_series(x) + (half_log_two_pi - 0.5);
    result = select(large, fma(x - 0.5, log_of_normal(x) - 1.0, series), result);
  }
  return select(small | large, result, x);
}

/// For x < -1/2: Gamma(x) Gamma(-x) = -pi / (x sin(pi x)).
template <DoubleLanes V>
TALLYWALK_RARE V lgamma_by_reflection(V x) {
  const V fraction = x - floor(x);
  const V sine = abs(x * sin_of_quadrants(fraction + fraction));
  return select(fraction > 0.0, log(V(2 * half_pi) / sine) - lgamma_by_recurrence(abs(x)),
                infinity<V>());
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V lgamma(const V& x) {
  const auto negative = x < -0.5;
  const V result = lgamma_by_recurrence(x);
  return any(negative) ? select(negative, lgamma_by_reflection(x), result) : result;
}

/// What Stirling's formula leaves out of log(x!), as `stirling_series`, for any x > 0. Log
/// factorials enter densities in this form, which has no large terms to cancel.
template <DoubleLanes V>
TALLYWALK_FUNCTION V stirling_remainder(const V& x) {
  const auto small = (x > 0.0) & (x < stirling_from);
  const V series = stirling_series(x);
  if (!any(small)) {
    return series;
  }
  const V y = select(small, x, V(2.0));
  return select(small, lgamma_of_small(y) - fma(y - 0.5, log(y), V(half_log_two_pi) - y), series);
}

/// The derivative of lgamma, for x > 0: the asymptotic series at x + 8, less 1/x + ... + 1/(x + 7).
/// That sum is the derivative of a product over the product, which takes one division.
template <DoubleLanes V>
TALLYWALK_FUNCTION V digamma_of_positive(const V& x) {
  const auto small = x < stirling_from;
  V product = 1.0;
  V derivative = 0.0;
  TALLYWALK_UNROLL
  for (int k = 0; k < stirling_from; ++k) {
    const V factor = x + static_cast<double>(k);
    derivative = fma(derivative, factor, product);
    product = product * factor;
  }
  const V shifted = select(small, x + stirling_from, x);
  const V inverse = V(1.0) / shifted;
  const V square = inverse * inverse;
  const V series = polynomial(
      square, {1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240, 1.0 / 132, -691.0 / 32760, 1.0 / 12});
  return log(shifted) - fma(square, series, inverse * 0.5) -
         select(small, derivative / product, V(0.0));
}

/// For x < 0: digamma(x) = digamma(1 - x) - pi cot(pi x).
template <DoubleLanes V>
TALLYWALK_RARE V digamma_by_reflection(V x) {
  const V quadrants = (x - floor(x)) * 2.0;
  return digamma_of_positive(abs(x) + 1.0) -
         sin_of_quadrants(quadrants + 1.0) / sin_of_quadrants(quadrants) * (2 * half_pi);
}

/// The derivative of lgamma, within 1e-14 of the larger of its size and 1 for x > 0.
template <DoubleLanes V>
TALLYWALK_FUNCTION V digamma(const V& x) {
  const auto negative = x < 0.0;
  const V result = digamma_of_positive(abs(x));
  return any(negative) ? select(negative, digamma_by_reflection(x), result) : result;
}
