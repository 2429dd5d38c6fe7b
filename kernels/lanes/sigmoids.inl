// The S-shaped functions (logistic, tanh, erf) and the logarithms that densities need of them.
// None overflows or underflows before its result does. Errors are at most 8 ulp.

template <DoubleLanes V>
TALLYWALK_FUNCTION V logistic(const V& x) {
  const V odds = exp(-abs(x));
  return select(x < 0.0, odds, V(1.0)) / (odds + 1.0);
}

/// log(p/(1 - p)). Near 1/2, where the result is small, it goes through log1p.
template <DoubleLanes V>
TALLYWALK_FUNCTION V logit(const V& p) {
  const V rest = V(1.0) - p;
  return select(p < 0.25, log(p / rest), log1p(fma(p, V(2.0), V(-1.0)) / rest));
}

/// log(1 + exp(x)), the softplus function.
template <DoubleLanes V>
TALLYWALK_FUNCTION V log1p_exp(const V& x) {
  return select(x > 0.0, x, V(0.0)) + log1p(exp(-abs(x)));
}

/// A sum of log(1 + exp(x)), held as `linear` + log(1 + `excess`). Each term multiplies 1 +
/// `excess` by at most 2, so after `most_terms` the sum must go on from its total, with no excess.
template <DoubleLanes V>
struct SoftplusSum {
  static constexpr int most_terms = 512;
  V linear;
  V excess;

  TALLYWALK_INLINE void add(const V& x) {
    // This is exp(-|x|) in fewer operations than `exp`, within 3 + |x|/4 ulp.
    const V size = lesser(abs(x), V(708.0));
    const V rounded_k = fma(size, V(-1 / log_two), V(rounder));
    const V r = fma(rounded_k - rounder, V(log_two), size);
    constexpr double coefficients[] = {1.0,
                                       -1.0000000000000067,
                                       0.50000000000000056,
                                       -0.16666666666554336,
                                       0.041666666666573086,
                                       -0.0083333333856917303,
                                       0.0013888888932508548,
                                       -0.00019841170240059446,
                                       2.4801504321690158e-05,
                                       -2.7640193442207173e-06,
                                       2.7626367775723217e-07};
    const V small = horner<0, 1>(r, coefficients) * power_of_two(rounded_k);
    excess = fma(excess, small, excess + small);
    linear = linear + select(x < 0.0, V(0.0), x);
  }

  TALLYWALK_INLINE V total() const { return linear + log1p(excess); }
};

/// log(exp(a) + exp(b)).
template <DoubleLanes V>
TALLYWALK_FUNCTION V log_add_exp(const V& a, const V& b) {
  const V gap = select(a == b, V(0.0), a - b);
  return select(a > b, a, b) + log1p(exp(-abs(gap)));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V tanh(const V& x) {
  const V excess = expm1(abs(x) * -2.0);
  return flip_sign(abs(excess) / (excess + 2.0), bit_cast<u64>(x));
}

/// exp(x^2) erfc(x), for x from 1/2 to 1e150.
template <DoubleLanes V>
TALLYWALK_INLINE V scaled_erfc(const V& x) {
  const V t = (x - 3.0) / (x + 3.0);
  return polynomial(t, {1.2530080582697296,      -0.1356211061245812,     -0.047562294353451204,
                        0.12964515870276236,     -0.11927366341527246,    0.068308027343934791,
                        -0.023770514919724494,   0.0025293918164735838,   0.0018886903749537835,
                        -0.0007798322729915063,  -0.0001051599310516298,  0.00012509934215016838,
                        4.9501695854669207e-06,  -2.0100485595850301e-05, -7.3388582120691384e-07,
                        3.4721701619718679e-06,  3.6247493050528388e-07,  -6.1643247339125743e-07,
                        -1.5074953232796533e-07, 1.0244767842300732e-07,  5.1610787477736806e-08,
                        -1.5189769380905136e-08, -1.4782976099663372e-08, 3.0510326545205375e-09,
                        2.7136995394665912e-09,  -8.4912706290732114e-10}) /
         fma(x, V(2.0), V(1.0));
}

template <DoubleLanes V>
TALLYWALK_FUNCTION V erf(const V& x) {
  const V near =
      x * polynomial(x * x, {1.1283791670955126, -0.37612638903183748, 0.11283791670954869,
                             -0.026866170644999719, 0.0052239776220169365, -0.0008548326510724796,
                             0.00012055286202005714, -1.4923003368152099e-05, 1.637123442577e-06,
                             -1.4620913409451749e-07});
  const auto far = abs(x) > 0.5;
  if (!any(far)) {
    return near;
  }
  const V size = select(abs(x) < 7.0, abs(x), V(7.0));
  const V magnitude = fma(-exp(-(size * size)), scaled_erfc(size), V(1.0));
  return select(far, flip_sign(magnitude, bit_cast<u64>(x)), near);
}

/// log(1 - erf(x)).
template <DoubleLanes V>
TALLYWALK_FUNCTION V log_erfc(const V& x) {
  const auto far = x > 0.5;
  const V size = select(far, select(x < 1e150, x, V(1e150)), V(1.0));
  return select(far, fma(-x, x, log(scaled_erfc(size))), log1p(-erf(select(far, V(0.0), x))));
}
